// MCP's JSON as the WIT's records. Each value is checked here, because the engine traps on one of the wrong type.

import { Buffer } from 'node:buffer';
import { server } from '../config.js';
import { Failure } from '../errors.js';

/** @param {string} fault */
function malformed(fault) {
    return new Failure(`${server.package} gave a malformed reply: ${fault}. Tell its author.`);
}

/** @param {unknown} value @param {string} what */
export function string(value, what) {
    if (typeof value !== 'string') {
        throw malformed(`${what} is not a string`);
    }
    // A string that was cut inside a surrogate pair has no UTF-8.
    return value.toWellFormed();
}

/** @param {unknown} value */
export function optionalString(value) {
    return typeof value === 'string' ? value.toWellFormed() : undefined;
}

/** @param {unknown} value @param {string} what @returns {any[]} */
export function array(value, what) {
    if (!Array.isArray(value)) {
        throw malformed(`${what} has no list where MCP needs one`);
    }
    return value.map((item) => object(item, `an item in ${what}`));
}

/** @param {unknown} value @param {string} what @returns {any} */
function object(value, what) {
    if (typeof value !== 'object' || value === null) {
        throw malformed(`${what} is not an object`);
    }
    return value;
}

/** @param {unknown} value */
export function json(value) {
    const text = JSON.stringify(value);
    // Only half a surrogate pair is escaped like this, and the host's parser refuses it.
    if (!text.includes('\\ud')) {
        return text;
    }
    return JSON.stringify(value, (_, item) => (typeof item === 'string' ? item.toWellFormed() : item));
}

/** @param {unknown} value */
function optionalJson(value) {
    return value === undefined || value === null ? undefined : json(value);
}

/** @param {object} fields */
export function extra(fields) {
    return Object.keys(fields).length > 0 ? json(fields) : undefined;
}

/** @param {any} tool */
export function toolInfo({ name, title, description, inputSchema, outputSchema, ...rest }) {
    return {
        name: string(name, "a tool's name"),
        title: optionalString(title),
        description: optionalString(description) ?? '',
        inputSchema: json(inputSchema ?? { type: 'object' }),
        outputSchema: optionalJson(outputSchema),
        extra: extra(rest),
    };
}

/** @param {any} prompt */
export function promptInfo({ name, title, description, arguments: args, ...rest }) {
    return {
        name: string(name, "a prompt's name"),
        title: optionalString(title),
        description: optionalString(description) ?? '',
        arguments: array(args ?? [], "a prompt's arguments").map(promptArgument),
        extra: extra(rest),
    };
}

/** @param {any} argument */
function promptArgument({ name, description, required, ...rest }) {
    return {
        name: string(name, "an argument's name"),
        description: optionalString(description),
        required: Boolean(required),
        extra: extra(rest),
    };
}

/** @param {any} resource */
export function resourceInfo({ uri, name, title, description, mimeType, size, ...rest }) {
    return {
        uri: string(uri, "a resource's URI"),
        name: string(name ?? uri, "a resource's name"),
        title: optionalString(title),
        description: optionalString(description),
        mimeType: optionalString(mimeType),
        size: Number.isSafeInteger(size) && size >= 0 ? BigInt(size) : undefined,
        extra: extra(rest),
    };
}

/** @param {any} template */
export function resourceTemplate({ uriTemplate, name, title, description, mimeType, ...rest }) {
    return {
        uriTemplate: string(uriTemplate, "a resource's URI template"),
        name: string(name ?? uriTemplate, "a resource template's name"),
        title: optionalString(title),
        description: optionalString(description),
        mimeType: optionalString(mimeType),
        extra: extra(rest),
    };
}

/** @param {any} contents */
function resourceContents({ uri, mimeType, text, blob, ...rest }) {
    const body =
        blob === undefined
            ? { tag: 'text', val: string(text, "a resource's text") }
            : { tag: 'blob', val: bytes(blob) };
    return { uri: string(uri, "a resource's URI"), mimeType: optionalString(mimeType), body, extra: extra(rest) };
}

/** @param {unknown} base64 */
function bytes(base64) {
    return new Uint8Array(Buffer.from(string(base64, 'Base64 data'), 'base64'));
}

/** @param {any} block */
export function content(block) {
    const { type, ...fields } = block;
    switch (type) {
        case 'text': {
            const { text, ...rest } = fields;
            return { tag: 'text', val: { text: string(text, "a text block's text"), extra: extra(rest) } };
        }
        case 'image':
        case 'audio': {
            const { data, mimeType, ...rest } = fields;
            return {
                tag: type,
                val: { data: bytes(data), mimeType: string(mimeType, 'a MIME type'), extra: extra(rest) },
            };
        }
        case 'resource_link':
            return { tag: 'link', val: resourceInfo(fields) };
        case 'resource': {
            const { resource, ...rest } = fields;
            const contents = resourceContents(object(resource, 'an embedded resource'));
            return { tag: 'embedded', val: { contents, extra: extra(rest) } };
        }
        default:
            return { tag: 'other', val: json(block) };
    }
}

/**
 * A block of a model's answer, on its way to the server.
 * @param {{ tag: string, val: any }} block
 */
export function mcpContent({ tag, val }) {
    switch (tag) {
        case 'text':
            return { type: tag, text: val.text };
        case 'image':
        case 'audio':
            return { type: tag, data: Buffer.from(val.data).toString('base64'), mimeType: val.mimeType };
        case 'other':
            return JSON.parse(val);
        default:
            throw new Failure(
                `The model answered with a block of the kind \`${tag}\`, which MCP does not allow there.`,
            );
    }
}

/**
 * The WIT has one block to a message, so a message of several becomes several.
 * @param {unknown} list
 */
export function messages(list) {
    return array(list, 'the messages').flatMap(({ role, content: blocks, ...rest }) => {
        if (role !== 'user' && role !== 'assistant') {
            throw malformed(`a message's role is ${JSON.stringify(role)}, and not "user" or "assistant"`);
        }
        return array([blocks].flat(), "a message's content").map((block) => ({
            role,
            content: content(block),
            extra: extra(rest),
        }));
    });
}

/** @param {unknown} result */
export function toolResult(result) {
    const { content: blocks, structuredContent, isError, ...rest } = object(result, "a tool's result");
    return {
        content: array(blocks ?? [], "a tool's result").map(content),
        structured: optionalJson(structuredContent),
        isError: Boolean(isError),
        extra: extra(rest),
    };
}

/** @param {unknown} result */
export function readResult(result) {
    const { contents, ...rest } = object(result, "a resource's result");
    return {
        contents: array(contents, "a resource's result").map(resourceContents),
        dependsOn: [],
        extra: extra(rest),
    };
}

/** @param {unknown} result */
export function promptResult(result) {
    const { description, messages: list, ...rest } = object(result, "a prompt's result");
    return { description: optionalString(description), messages: messages(list), extra: extra(rest) };
}

/** @param {unknown} result */
export function completion(result) {
    const { values, ...rest } = object(object(result, 'a completion').completion, 'a completion');
    if (!Array.isArray(values)) {
        throw malformed('a completion has no values');
    }
    return { values: values.map((value) => string(value, "a completion's value")), extra: extra(rest) };
}
