// Renders the server's OpenAPI document.

const { createElement } = globalThis;

function describeType(schema) {
  if (schema.anyOf) {
    const options = schema.anyOf.filter((option) => option.type !== "null");
    return options.map(describeType).join(" or ");
  }
  if (schema.properties) {
    const fields = Object.entries(schema.properties);
    return `{${fields.map(([name, field]) => `${name}: ${describeType(field)}`).join(", ")}}`;
  }
  if (schema.enum) return schema.enum.join(" | ");
  return schema.items ? `list of ${describeType(schema.items)}` : (schema.type ?? "any");
}

function renderField([name, schema]) {
  const description = ` (${describeType(schema)}) ${schema.description ?? ""}`;
  return createElement("li", {}, createElement("code", {}, name), description);
}

function renderRoute(path, method, route) {
  const bodySchema = route.requestBody?.content["application/json"]?.schema;
  const fields = [
    ...(route.parameters ?? []).map(({ name, schema }) => [name, schema]),
    ...Object.entries(bodySchema?.properties ?? {}),
  ];
  return createElement(
    "section",
    {},
    createElement("h2", {}, `${method.toUpperCase()} ${path}`),
    createElement("p", {}, route.description ?? ""),
    createElement("ul", {}, ...fields.map(renderField)),
  );
}

const container = document.getElementById("routes");
try {
  const { paths } = await (await fetch("openapi.json")).json();
  for (const [path, methods] of Object.entries(paths)) {
    for (const [method, route] of Object.entries(methods)) {
      container.append(renderRoute(path, method, route));
    }
  }
} catch {
  const message = "The OpenAPI document could not be loaded. Check that the server is running.";
  container.append(createElement("p", { className: "error" }, message));
}
