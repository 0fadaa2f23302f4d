// The plugin's exports. Each loads the server's side only when it needs it, so that `describePackage` stays quick.

import { packageManifest } from './manifest.js';

const requests = () => import('./requests.js');

export const describePackage = packageManifest;

/** @type {typeof import('./requests.js').describeServer} */
export const describeServer = async () => (await requests()).describeServer();

/** @type {typeof import('./requests.js').callTool} */
export const callTool = async (name, args, round) => (await requests()).callTool(name, args, round);

/** @type {typeof import('./requests.js').listResources} */
export const listResources = async () => (await requests()).listResources();

/** @type {typeof import('./requests.js').readResource} */
export const readResource = async (uri, round) => (await requests()).readResource(uri, round);

/** @type {typeof import('./requests.js').getPrompt} */
export const getPrompt = async (name, args, round) => (await requests()).getPrompt(name, args, round);

/** @type {typeof import('./requests.js').complete} */
export const complete = async (request) => (await requests()).complete(request);
