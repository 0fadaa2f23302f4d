// The only JavaScript of Cubby's that is built into node.wasm. The adapter travels with each plugin instead,
// so that it can change without a rebuild. The engine checks each function's number of parameters.

let loading;
const adapter = () => (loading ??= import('/plugin-files/adapter/main.js'));

export const about = {
    describe: async () => (await adapter()).describePackage(),
};

export const configured = {
    describe: async () => (await adapter()).describeServer(),
};

export const tools = {
    callTool: async (name, args, round) => (await adapter()).callTool(name, args, round),
};

export const resources = {
    listResources: async () => (await adapter()).listResources(),
    readResource: async (uri, round) => (await adapter()).readResource(uri, round),
};

export const prompts = {
    getPrompt: async (name, args, round) => (await adapter()).getPrompt(name, args, round),
};

export const completions = {
    complete: async (request) => (await adapter()).complete(request),
};
