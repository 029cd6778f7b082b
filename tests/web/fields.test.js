import assert from "node:assert/strict";
import { test } from "node:test";
import { describePayload, readField } from "../../chat-app/web/inspector/fields.js";

const object = (properties, required = []) => ({ type: "object", properties, required });

/** The payload of a form whose fields, named by their dotted paths, hold this text. */
function submit(schema, typed) {
  const data = new FormData();
  for (const [path, text] of Object.entries(typed)) data.set(JSON.stringify(path.split(".")), text);
  return readField(describePayload(schema), data);
}

test("optional fields that are left empty are left out, and false and 0 are kept", () => {
  const schema = object({
    note: { type: ["string", "null"] },
    count: { type: "integer" },
    rush: { type: "boolean" },
  });
  assert.deepEqual(submit(schema, {}), {});
  assert.deepEqual(submit(schema, { count: "0", rush: "1" }), { count: 0, rush: false });
});

test("references, optional structs and documented enums are followed", () => {
  const schema = {
    ...object(
      { to: { anyOf: [{ $ref: "#/$defs/Address" }, { type: "null" }] }, by: { $ref: "#/$defs/Way" } },
      ["by"],
    ),
    $defs: {
      Address: object({ town: { type: "string" } }, ["town"]),
      Way: { oneOf: [{ enum: ["post", "van"] }, { const: "air", description: "Fast." }] },
    },
  };
  assert.deepEqual(submit(schema, { by: "2" }), { by: "air" });
  assert.deepEqual(submit(schema, { by: "0", "to.town": "Ely" }), { to: { town: "Ely" }, by: "post" });
});

test("a type that holds itself ends in a JSON field", () => {
  const node = object({ next: { $ref: "#/$defs/Node" } });
  const payload = submit({ ...node, $defs: { Node: node } }, { "next.next.next": '{"end": true}' });
  assert.deepEqual(payload, { next: { next: { next: { end: true } } } });
});

test("a whole number that a browser would round is refused", () => {
  assert.throws(
    () => submit(object({ id: { type: "integer" } }), { id: "9007199254740993" }),
    /id is too large/,
  );
});

test("schemas as MCP servers write them: old drafts, any pointer, maps and unions", () => {
  const schema = {
    ...object({
      from: { allOf: [{ $ref: "#/definitions/Place" }], description: "Where it starts" },
      to: { $ref: "#/properties/via" },
      via: object({ stop: { type: "integer" } }),
      headers: { type: "object" },
      size: { anyOf: [{ const: "small" }, { const: "large" }] },
      id: { anyOf: [{ type: "string" }, { type: "number" }] },
    }),
    definitions: { Place: object({ city: { type: "string" } }) },
  };
  const typed = { "from.city": "Oslo", "to.stop": "2", headers: '{"a": "b"}', size: "1", id: "7" };
  const expected = { from: { city: "Oslo" }, to: { stop: 2 }, headers: { a: "b" }, size: "large", id: 7 };
  assert.deepEqual(submit(schema, typed), expected);
});
