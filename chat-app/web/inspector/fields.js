// From a JSON Schema to the fields of a form, and from the filled form back to JSON.

import { parseExactly } from "../bus/exact-json.js";

/** @import { Schema } from "../protocol.js" */

/**
 * @typedef {object} Field
 * @property {"none" | "text" | "integer" | "number" | "choice" | "group" | "json"} kind
 * @property {string} name Its path from the payload, which is unique in the form.
 * @property {string} label
 * @property {boolean} isRequired
 * @property {Schema} schema
 * @property {unknown[]} choices
 * @property {Field[]} fields
 */

/** Deeper than this, as in a type that holds itself, the value is typed as JSON. */
const MAX_DEPTH = 3;

/** @param {Schema | boolean} root @returns {Field} */
export function describePayload(root) {
  /** @param {Schema | boolean} given @param {string[]} path @param {boolean} isWanted @returns {Field} */
  function describe(given, path, isWanted) {
    const { schema, isNullable } = simplify(given, root);
    const isRequired = isWanted && !isNullable;
    const choices = choicesOf(schema);
    const kind = choices.length > 0 ? "choice" : kindOf(schema, path.length);
    const fields = Object.entries((kind === "group" && schema.properties) || {}).map(([key, property]) =>
      describe(property, [...path, key], isRequired && (schema.required ?? []).includes(key)),
    );
    return {
      kind,
      name: JSON.stringify(path),
      label: path.at(-1) ?? "payload",
      isRequired,
      schema,
      choices,
      fields,
    };
  }
  return describe(root, [], true);
}

/**
 * Follows a reference, and takes null out of the alternatives.
 * @param {Schema | boolean} given @param {Schema | boolean} root
 * @returns {{ schema: Schema, isNullable: boolean }}
 */
function simplify(given, root) {
  const { anyOf, ...schema } = follow(given, root);
  const alternatives = anyOf?.filter((each) => each.type !== "null");
  if (anyOf?.length === 2 && alternatives?.length === 1) {
    return { schema: { ...follow(alternatives[0], root), ...schema }, isNullable: true };
  }
  if (anyOf) return { schema: { ...schema, oneOf: anyOf }, isNullable: false };
  if (!Array.isArray(schema.type)) return { schema, isNullable: false };
  const types = schema.type.filter((type) => type !== "null");
  return {
    schema: { ...schema, type: types.length === 1 ? types[0] : types },
    isNullable: schema.type.includes("null"),
  };
}

/**
 * A reference is a pointer to anywhere in the root. Older drafts wrap it in `allOf`, to give it a description.
 * @param {Schema | boolean} given @param {Schema | boolean} root @returns {Schema}
 */
function follow(given, root) {
  if (typeof given === "boolean") return {};
  const { $ref, ...own } = given.allOf?.length === 1 ? { ...given.allOf[0], ...given } : given;
  if (!$ref?.startsWith("#")) return own;
  const path = $ref
    .split("/")
    .slice(1)
    .map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"));
  return { ...path.reduce((/** @type {any} */ within, step) => within?.[step], root), ...own };
}

/** @param {Schema} schema @returns {unknown[]} */
function choicesOf(schema) {
  if (schema.type === "boolean") return [true, false];
  if ("const" in schema) return [schema.const];
  if (schema.enum) return schema.enum.filter((choice) => choice !== null);
  const alternatives = schema.oneOf?.map(choicesOf) ?? [];
  return alternatives.every((choices) => choices.length > 0) ? alternatives.flat() : [];
}

/** @param {Schema} schema @param {number} depth @returns {Field["kind"]} */
function kindOf({ type, properties, additionalProperties, oneOf }, depth) {
  if (type === "null") return "none";
  if (type === "string") return "text";
  if (type === "integer" || type === "number") return type;
  // A payload that names no properties has none. Within a payload, such an object is a map.
  const hasKnownKeys = properties || (depth === 0 && !additionalProperties);
  return type === "object" && !oneOf && hasKnownKeys && depth < MAX_DEPTH ? "group" : "json";
}

/**
 * An optional field that was left empty is left out.
 * @param {Field} field @param {FormData} data @returns {unknown}
 */
export function readField({ kind, name, label, isRequired, choices, fields }, data) {
  if (kind === "none") return null;
  if (kind === "group") {
    const entries = fields.map((field) => [field.label, readField(field, data)]);
    const filled = entries.filter(([, value]) => value !== undefined);
    return filled.length > 0 || isRequired ? Object.fromEntries(filled) : undefined;
  }
  const typed = String(data.get(name) ?? "");
  if (kind === "text") return typed || isRequired ? typed : undefined;
  if (typed.trim() === "") return undefined;
  if (kind === "choice") return choices[Number(typed)];
  if (kind === "json") return parseJson(typed, label);
  if (kind === "integer" && !Number.isSafeInteger(Number(typed))) {
    throw new Error(`${label} is too large for a browser to send exactly. Use \`mountbus call\`.`);
  }
  return Number(typed);
}

/** @param {string} typed @param {string} label */
function parseJson(typed, label) {
  try {
    return parseExactly(typed);
  } catch {
    throw new Error(`${label} is not valid JSON. Text goes in double quotes.`);
  }
}
