/** Types are gone when a plugin runs, so the build writes the schema of `T` into each `ask.form<T>(key, message)`. */

import path from "node:path";

import ts from "typescript";

import { schemaOf } from "./schema.mjs";

const ASK_FILE = path.join(path.dirname(import.meta.dirname), "src", "ask.ts");

/**
 * @param {ts.TypeChecker} checker
 * @param {ts.SourceFile} file
 * @returns {string | undefined} The file's new text, with each line where it was. Nothing, if it has no such call.
 */
export function withFormSchemas(checker, file) {
  /** @type {{ position: number, text: string }[]} */
  const insertions = [];
  /** @type {(node: ts.Node) => void} */
  const visit = (node) => {
    if (ts.isCallExpression(node) && node.arguments.length === 2 && callsForm(checker, node)) {
      const schema = JSON.stringify(schemaOfForm(checker, node));
      insertions.push({ position: node.arguments[1].end, text: `, ${schema}` });
    }
    ts.forEachChild(node, visit);
  };
  visit(file);

  let text = file.text;
  for (const insertion of insertions.sort((a, b) => b.position - a.position)) {
    text = text.slice(0, insertion.position) + insertion.text + text.slice(insertion.position);
  }
  return insertions.length > 0 ? text : undefined;
}

/**
 * @param {ts.TypeChecker} checker
 * @param {ts.CallExpression} call
 * @returns {boolean}
 */
function callsForm(checker, call) {
  const callee = checker.getResolvedSignature(call)?.declaration;
  if (!callee || path.resolve(callee.getSourceFile().fileName) !== ASK_FILE) {
    return false;
  }
  return ts.getNameOfDeclaration(callee)?.getText() === "form";
}

/**
 * @param {ts.TypeChecker} checker
 * @param {ts.CallExpression} call
 * @returns {import("../src/description.ts").Schema}
 */
function schemaOfForm(checker, call) {
  const choice = checker.getAwaitedType(checker.getTypeAtLocation(call));
  const [fields] = checker.getTypeArguments(/** @type {ts.TypeReference} */ (choice));
  return schemaOf(checker, fields, `The form ${call.arguments[0].getText()}`);
}
