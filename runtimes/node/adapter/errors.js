// The ways in which a request fails, and the WIT's `error` for each.

export const RESOURCE_NOT_FOUND = -32002;
export const METHOD_NOT_FOUND = -32601;
export const INVALID_PARAMS = -32602;
export const INTERNAL_ERROR = -32603;

/** A failure whose message already names its cause and its remedy. */
export class Failure extends Error {}

/** A JSON-RPC error, from the server or for it. */
export class RpcError extends Error {
    /** @param {number} code @param {string} message */
    constructor(code, message) {
        super(message);
        this.code = code;
    }
}

/** @param {unknown} error */
export function witError(error) {
    if (error instanceof RpcError) {
        const tag = { [RESOURCE_NOT_FOUND]: 'not-found', [INVALID_PARAMS]: 'invalid-input' }[error.code] ?? 'failed';
        return { tag, val: error.message.toWellFormed() };
    }
    if (error instanceof Failure) {
        return { tag: 'failed', val: error.message.toWellFormed() };
    }
    const stack = error instanceof Error ? error.stack : '';
    return { tag: 'failed', val: `Cubby's Node runtime failed. Please report it: ${error}\n${stack}`.toWellFormed() };
}
