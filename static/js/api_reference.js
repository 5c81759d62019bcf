const domNode = document.getElementById("api-reference");

// Without a validator, the schema's address is sent nowhere.
SwaggerUIBundle({ domNode, url: domNode.dataset.schema, validatorUrl: null, defaultModelsExpandDepth: -1 });
