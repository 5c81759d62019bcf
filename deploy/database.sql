-- Run by the PostgreSQL image at its first start. icuweb owns one database and is no superuser.
\getenv password POSTGRES_PASSWORD
CREATE ROLE icuweb LOGIN PASSWORD :'password';
CREATE DATABASE icuweb OWNER icuweb;
-- The image gave the superuser the same password. Without one, it can sign in only from inside the container.
ALTER ROLE postgres PASSWORD NULL;
