SwaggerUIBundle({ url: "/api/schema", dom_id: "#api", validatorUrl: null, defaultModelsExpandDepth: -1 });
