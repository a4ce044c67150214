// A value that is a float, or a struct of nothing but floats, as the flat list of its parts.

/** @import { Type } from "./schema.js" */
import { struct } from "./values.js";

/**
 * @param {Type} type
 * @returns {boolean}
 */
export function hasParts(type) {
  if (type.kind === "struct") return type.fields.length > 0 && type.fields.every((field) => hasParts(field.type));
  return type.kind === "float32" || type.kind === "float64";
}

/**
 * @param {Type} type
 * @param {any} value
 * @returns {number[]}
 */
export function toParts(type, value) {
  return type.kind === "struct" ? type.fields.flatMap((field) => toParts(field.type, value[field.name])) : [value];
}

/**
 * @param {Type} type
 * @param {number[]} parts
 */
export function fromParts(type, parts) {
  let next = 0;
  /** @type {(type: Type) => any} */
  const build = (type) => (type.kind === "struct" ? struct(type.fields, (field) => build(field.type)) : parts[next++]);
  return build(type);
}

/**
 * @param {number[]} from
 * @param {number[]} to
 * @param {number} share
 */
export function blend(from, to, share) {
  return from.map((part, i) => part + (to[i] - part) * share);
}
