/** The WIT exports. The top level runs once, during the build, so a call pays for none of it. */

// These change globals, so they come before the author's code.
import "./locales.ts";
import "./redirects.ts";

import described from "cubby:description";

import definition from "../../src/plugin.ts";
import { type CompletionRequest, checkCompletions, suggest } from "./completions.ts";
import { Content, type Message } from "./content.ts";
import { type Round, runRound } from "./dialogue.ts";
import { Failed, InvalidInput, NotFound } from "./errors.ts";
import { type Kind, type Offer, VARIABLE, offersOf, settingsSchemaOf } from "./offers.ts";
import type { Plugin } from "./plugin.ts";
import { explain } from "./stack.ts";
import { contentOf, messagesOf, textOf } from "./wire.ts";

const plugin: Plugin = definition;
const access = plugin.access ?? [];
if (described.usesHttp && !access.some(({ kind }) => kind === "http")) {
  throw new Error("the plugin sends HTTP requests but asks for no host: add access.http(...) to its `access`");
}

const offers = {
  tools: offersOf(plugin, "tools"),
  prompts: offersOf(plugin, "prompts"),
  resources: offersOf(plugin, "resources"),
};
checkCompletions(plugin, offers.prompts, offers.resources);

const manifest = {
  name: described.name,
  version: described.version,
  description: described.description,
  tools: [...offers.tools].map(toolInfo),
  prompts: [...offers.prompts].map(promptInfo),
  settingsSchema: JSON.stringify(settingsSchemaOf(plugin)),
  access: access.map(({ kind, reason, details }) => ({ kind, reason, details: JSON.stringify(details) })),
};

const served = [...offers.resources].map(([uri, { name, description, tags }]) => ({
  uri,
  isTemplate: uri.includes("{"),
  pattern: patternOf(uri),
  info: { name, description, title: tags.title, mimeType: tags.mimeType },
}));
const fixed = served.filter(({ isTemplate }) => !isTemplate);
const templates = served.filter(({ isTemplate }) => isTemplate);

export const about = { describe: () => manifest };

export const tools = {
  callTool: (name: string, parameters: string, round: Round) =>
    finish(round, async () => {
      const tool = find("tools", name);
      const value = await tool.run(JSON.parse(parameters) as never);
      const several = Array.isArray(value) && value.some((item) => item instanceof Content);
      const items: unknown[] = several ? value : value === undefined ? [] : [value];
      const structured = tool.output && JSON.stringify(value);
      return { content: items.map(contentOf), structured, isError: false };
    }),
};

export const prompts = {
  getPrompt: (name: string, parameters: [string, string][], round: Round) =>
    finish(round, async () => {
      const value = await find("prompts", name).run(Object.fromEntries(parameters) as never);
      return { messages: messagesOf(value as string | Message[]) };
    }),
};

export const resources = {
  listResources: () => ({
    resources: fixed.map(({ uri, info }) => ({ uri, ...info })),
    templates: templates.map(({ uri, info }) => ({ uriTemplate: uri, ...info })),
    dependsOn: [],
  }),
  readResource: (uri: string, round: Round) =>
    finish(round, async () => {
      const resource = [...fixed, ...templates].find(({ pattern }) => pattern.test(uri));
      if (!resource) {
        throw new NotFound(`no resource at ${uri}`);
      }
      const groups = Object.entries(resource.pattern.exec(uri)?.groups ?? {});
      const parameters = Object.fromEntries(groups.map(([name, text]) => [name, decodeURIComponent(text)]));
      const value = await find("resources", resource.uri).run(parameters as never);
      return { contents: [{ uri, ...bodyOf(value, resource.info.mimeType) }], dependsOn: [] };
    }),
};

export const completions = {
  complete: (request: CompletionRequest) =>
    reportingErrors(async () => {
      const { tag, val } = request.target;
      if (tag === "other") {
        return { values: [] };
      }
      return { values: await suggest(plugin, find(tag === "prompt" ? "prompts" : "resources", val), request) };
    }),
};

function find(kind: Kind, key: string): Offer {
  const offer = offers[kind].get(key);
  if (!offer) {
    throw new NotFound(`${key} is not among the plugin's ${kind}`);
  }
  return offer;
}

function finish(round: Round, work: () => Promise<object>): Promise<object> {
  return reportingErrors(() => runRound(round, work));
}

/** The bindings turn a thrown variant into a WIT `err`, and trap on any other exception. */
async function reportingErrors(work: () => Promise<object>): Promise<object> {
  try {
    return await work();
  } catch (error) {
    const tag = error instanceof NotFound ? "not-found" : error instanceof InvalidInput ? "invalid-input" : "failed";
    throw { tag, val: error instanceof Failed ? error.message : explain(error) };
  }
}

function bodyOf(value: unknown, mimeType: string | undefined): object {
  if (value instanceof Uint8Array) {
    return { mimeType, body: { tag: "blob", val: value } };
  }
  mimeType ??= typeof value === "string" ? "text/plain" : "application/json";
  return { mimeType, body: { tag: "text", val: textOf(value) } };
}

function toolInfo([name, { description, tags, input, output }]: [string, Offer]): object {
  const changes = { destructiveHint: "destructive" in tags, idempotentHint: "idempotent" in tags };
  const readOnlyHint = "readOnly" in tags || "readonly" in tags;
  const annotations = { readOnlyHint, openWorldHint: "openWorld" in tags, ...(readOnlyHint ? {} : changes) };
  const [inputSchema, outputSchema, extra] = [input, output, { annotations }].map((value) => JSON.stringify(value));
  return { name, title: tags.title, description, inputSchema, outputSchema, extra };
}

function promptInfo([name, { description, tags, input }]: [string, Offer]): object {
  const parameters = Object.entries(input.properties ?? {}).map(([key, schema]) => ({
    name: key,
    description: schema.description,
    required: input.required?.includes(key) ?? false,
  }));
  return { name, title: tags.title, description, arguments: parameters };
}

function patternOf(uri: string): RegExp {
  const literal = uri.replace(/(?<!\{)\+|[.*?^$()|[\]\\]/g, "\\$&");
  return new RegExp(`^${literal.replace(VARIABLE, (_, plus, name) => `(?<${name}>${plus ? ".+" : "[^/]+"})`)}$`);
}
