from apps.accounts.models.audit_event import AuditEvent
from apps.accounts.models.hospital import Hospital
from apps.accounts.models.recovery_code import RecoveryCode
from apps.accounts.models.unit import Unit
from apps.accounts.models.user import Role, User

__all__ = ["AuditEvent", "Hospital", "RecoveryCode", "Role", "Unit", "User"]
