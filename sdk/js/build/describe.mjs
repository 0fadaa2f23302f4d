/** Checks the project's types, and reads what its plugin offers from them. */

import path from "node:path";

import ts from "typescript";

import { withFormSchemas } from "./forms.mjs";
import { explainNodeImport } from "./node-modules.mjs";
import { Fault, docsOf, isRecord, schemaOf } from "./schema.mjs";

/** @typedef {import("../src/description.ts").Described} Described */
/** @typedef {import("../src/description.ts").Schema} Schema */

/** The project's `sdk/`, or a package in `node_modules`. */
export const SDK_FOLDER = path.dirname(import.meta.dirname);

/** The functions that send a request, each as its file and name. */
const SENDERS = [
  /\/lib\.\w+\.d\.ts fetch$/,
  /\/@types\/node\/.* fetch$/,
  /\/(cubby-)?sdk\/src\/http\.ts (get|post|request)$/,
];

/**
 * @param {string} project
 * @returns {{ description: import("../src/description.ts").Description, rewritten: Map<string, string> }}
 * `rewritten` holds the new text of each file that the build changes, by its path.
 */
export function describe(project) {
  const program = compile(project);
  const checker = program.getTypeChecker();
  const main = program.getSourceFile(path.join(project, "src", "plugin.ts"));
  const module = main && checker.getSymbolAtLocation(main);
  const exported = module && checker.tryGetMemberInModuleExports("default", module);
  if (!exported) {
    throw new Fault("src/plugin.ts must end with `export default definePlugin({ ... })`.");
  }

  /** @type {(name: string) => ts.Type | undefined} */
  const member = (name) => {
    const symbol = checker.getTypeOfSymbol(exported).getProperty(name);
    return symbol && checker.getTypeOfSymbol(symbol);
  };
  /** @type {(kind: string) => Record<string, Described>} */
  const functions = (kind) => {
    if (member(kind)?.getStringIndexType() || member(kind)?.isUnion()) {
      throw new Fault(`Write \`${kind}\` as an object literal, with no type annotation, so that its types can be read.`);
    }
    const symbols = member(kind)?.getProperties() ?? [];
    return Object.fromEntries(symbols.map((symbol) => [symbol.name, describeFunction(checker, symbol, kind)]));
  };
  const settings = member("settings");
  const { name, version, description = "" } = ts.readConfigFile(path.join(project, "package.json"), ts.sys.readFile).config;
  const ownFiles = program.getSourceFiles().filter((file) => /^src\b/.test(path.relative(project, file.fileName)));
  const rewritten = new Map();
  for (const file of ownFiles) {
    const text = withFormSchemas(checker, file);
    if (text) {
      rewritten.set(path.resolve(file.fileName), text);
    }
  }
  return {
    description: {
      name: name.replace(/^@.*\//, ""),
      version,
      description,
      tools: functions("tools"),
      prompts: functions("prompts"),
      resources: functions("resources"),
      settings: settings && describeSettings(checker, settings),
      usesHttp: ownFiles.some((file) => sendsRequest(checker, file)),
    },
    rewritten,
  };
}

/**
 * @param {string} project
 * @returns {ts.Program}
 */
function compile(project) {
  const { config, error } = ts.readConfigFile(path.join(project, "tsconfig.json"), ts.sys.readFile);
  const { fileNames, options, errors } = ts.parseJsonConfigFileContent(config, ts.sys, project);
  // TypeScript 6 loads no package of `@types` unless it is told to.
  options.types ??= ["*"];
  const program = ts.createProgram(fileNames, options);
  const faults = error ? [error] : [...errors, ...ts.getPreEmitDiagnostics(program)];
  if (faults.length > 0) {
    const host = ts.createCompilerHost(options);
    const messages = faults.map((fault) => explainNodeImport(fault, project) ?? ts.formatDiagnostic(fault, host).trimEnd());
    throw new Fault(messages.join("\n"));
  }
  return program;
}

/**
 * @param {ts.TypeChecker} checker
 * @param {ts.Type} settings What `defineSettings` returned.
 * @returns {Schema | undefined} Nothing, if the settings have a schema of their own.
 */
function describeSettings(checker, settings) {
  const schema = settings.getProperty("schema");
  if (schema && !(schema.flags & ts.SymbolFlags.Optional)) {
    return undefined;
  }
  const fields = settings.getCallSignatures()[0].getReturnType();
  return { additionalProperties: false, ...schemaOf(checker, fields, "settings") };
}

/**
 * @param {ts.TypeChecker} checker
 * @param {ts.Symbol} symbol A property of `tools`, `prompts` or `resources`.
 * @param {string} kind
 * @returns {Described}
 */
function describeFunction(checker, symbol, kind) {
  const key = symbol.name;
  const type = checker.getTypeOfSymbol(symbol);
  const [signature] = type.getCallSignatures();
  const variable = variableOf(checker, symbol);
  const documented = variable ? [symbol, signature, variable] : [symbol, signature];
  const docs = documented.map((item) => docsOf(checker, item)).find(({ description }) => description);
  if (!docs) {
    throw new Fault(`${key} needs a doc comment: it tells a model what this does and when to pick it.`);
  }
  const input = type.getProperty("schemas") ? undefined : inputOf(checker, signature, key);
  const returned = checker.getAwaitedType(signature.getReturnType());
  const isStructured = kind === "tools" && returned && isRecord(checker, returned) && returned.symbol?.name !== "Content";
  const output = isStructured ? schemaOf(checker, returned, `The result of ${key}`) : undefined;
  const name = ts.getNameOfDeclaration(signature.declaration);
  return { name: name && ts.isIdentifier(name) ? name.text : key, ...docs, input, output };
}

/**
 * The variable that `{ search }` or `{ find: search }` names. It holds the doc comment of a function that a call made.
 * @param {ts.TypeChecker} checker
 * @param {ts.Symbol} property
 * @returns {ts.Symbol | undefined}
 */
function variableOf(checker, { valueDeclaration: declaration }) {
  let variable;
  if (declaration && ts.isShorthandPropertyAssignment(declaration)) {
    variable = checker.getShorthandAssignmentValueSymbol(declaration);
  } else if (declaration && ts.isPropertyAssignment(declaration)) {
    variable = checker.getSymbolAtLocation(declaration.initializer);
  }
  return variable && variable.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(variable) : variable;
}

/**
 * @param {ts.TypeChecker} checker
 * @param {ts.Signature} signature
 * @param {string} key
 * @returns {Schema}
 */
function inputOf(checker, signature, key) {
  const [parameter, ...rest] = signature.parameters;
  if (!parameter) {
    return { type: "object", properties: {}, additionalProperties: false };
  }
  const schema = schemaOf(checker, checker.getTypeOfSymbol(parameter), key);
  if (schema.type !== "object" || rest.length > 0) {
    throw new Fault(`${key} must take one object, such as \`({ name }: { name: string })\`, or nothing.`);
  }
  const pattern = ts.getNameOfDeclaration(parameter.valueDeclaration);
  for (const element of pattern && ts.isObjectBindingPattern(pattern) ? pattern.elements : []) {
    const property = schema.properties?.[(element.propertyName ?? element.name).getText()];
    if (property && element.initializer) {
      property.default = literalOf(checker, element.initializer);
    }
  }
  return { additionalProperties: false, ...schema };
}

/**
 * @param {ts.TypeChecker} checker
 * @param {ts.Expression} expression
 * @returns {unknown} Nothing, unless the value is known without running the code.
 */
function literalOf(checker, expression) {
  const type = checker.getTypeAtLocation(expression);
  if (type.flags & ts.TypeFlags.BooleanLiteral) {
    return checker.typeToString(type) === "true";
  }
  return type.isStringLiteral() || type.isNumberLiteral() ? type.value : undefined;
}

/**
 * Whether this code calls `fetch` or the SDK's client.
 * @param {ts.TypeChecker} checker
 * @param {ts.Node} node
 * @returns {boolean}
 */
function sendsRequest(checker, node) {
  const callee = ts.isCallExpression(node) ? checker.getResolvedSignature(node)?.declaration : undefined;
  const called = callee && `${callee.getSourceFile().fileName} ${ts.getNameOfDeclaration(callee)?.getText()}`;
  const isRequest = SENDERS.some((sender) => sender.test(called ?? ""));
  return isRequest || Boolean(ts.forEachChild(node, (child) => sendsRequest(checker, child)));
}
