// A scripted conversation for each server that has one, by its package.
//
// `host` is the API that the stand-in plays, and `routes` are its replies. `header` or `query` says where the secret
// goes, if not in Authorization. `files` fill the server's folder. Each step's result must hold its `expect`.
//
// Four fields allow a known difference: `denied` is a note that Cubby adds, `repeatsSecretInBody` leaves a placeholder
// in request bodies, `logFolder` holds logs with the time in them, and `renamed` lists tools whose names are taken.

const step = (tool, args, expect) => ({ tool, args, expect });
const request = (method, params, expect) => ({ method, params, expect });

const NOT_FOUND = 'No such thing here';

const thought = (thoughtNumber, more) => ({
    thought: `Step ${thoughtNumber}`,
    thoughtNumber,
    totalThoughts: 3,
    nextThoughtNeeded: true,
    ...more,
});

export const conversations = {
    '@modelcontextprotocol/server-filesystem': {
        files: {
            'notes.txt': 'one\ntwo\nthree ☃\n',
            'src/main.rs': 'fn main() {}\n',
            'dot.png': 'not quite a picture',
        },
        steps: [
            step('read_text_file', { path: '{folder}/notes.txt' }, 'three ☃'),
            step('read_text_file', { path: '{folder}/notes.txt', head: 1 }, '"one"'),
            step('read_text_file', { path: '{folder}/notes.txt', tail: 2 }, 'three'),
            step('read_media_file', { path: '{folder}/dot.png' }, 'image/png'),
            step('create_directory', { path: '{folder}/docs' }, 'Successfully'),
            step('write_file', { path: '{folder}/docs/new.md', content: '# Héllo\n' }, 'Successfully'),
            step('write_file', { path: '{folder}/docs/new.md', content: '# Again\n' }, 'Successfully'),
            step('edit_file', { path: '{folder}/notes.txt', edits: [{ oldText: 'two', newText: '2' }] }, '+2'),
            step('move_file', { source: '{folder}/dot.png', destination: '{folder}/docs/dot.png' }, 'Successfully'),
            step('list_directory', { path: '{folder}' }, '[DIR] docs'),
            step('directory_tree', { path: '{folder}' }, 'main.rs'),
            step('search_files', { path: '{folder}', pattern: '**/*.rs' }, 'src/main.rs'),
            step('read_text_file', { path: '{folder}/absent.txt' }, 'ENOENT'),
        ],
    },
    '@modelcontextprotocol/server-memory': {
        files: {},
        steps: [
            step(
                'create_entities',
                { entities: ['Ada', 'Zoë'].map((name) => ({ name, entityType: 'person', observations: [] })) },
                'Zoë',
            ),
            step('create_relations', { relations: [{ from: 'Ada', to: 'Zoë', relationType: 'knows' }] }, 'knows'),
            step('add_observations', { observations: [{ entityName: 'Ada', contents: ['likes tea'] }] }, 'likes tea'),
            step('add_observations', { observations: [{ entityName: 'Bob', contents: ['absent'] }] }, 'not found'),
            step('search_nodes', { query: 'TEA' }, 'Ada'),
            step('delete_entities', { entityNames: ['Zoë'] }, 'deleted'),
            step('read_graph', {}, 'likes tea'),
        ],
    },
    '@modelcontextprotocol/server-sequential-thinking': {
        steps: [
            step('sequentialthinking', thought(1), '"thoughtHistoryLength":1'),
            step('sequentialthinking', thought(2, { branchFromThought: 1, branchId: 'other' }), '"branches":["other"]'),
            step('sequentialthinking', thought(3, { nextThoughtNeeded: false }), '"thoughtHistoryLength":3'),
        ],
    },
    '@modelcontextprotocol/server-everything': {
        steps: [
            step('echo', { message: 'héllo 🌍' }, 'héllo 🌍'),
            step('get-sum', { a: 0.1, b: 0.2 }, '0.30000000000000004'),
            step('get-tiny-image', {}, 'image/png'),
            step('get-annotated-message', { messageType: 'error', includeImage: true }, 'audience'),
            step('get-structured-content', { location: 'Chicago' }, 'humidity'),
            step('get-resource-links', { count: 2 }, 'resource_link'),
            step('trigger-long-running-operation', { duration: 0.6, steps: 3 }, 'completed'),
            step('trigger-elicitation-request', {}, 'Ada'),
            step('trigger-sampling-request', { prompt: 'Why?', maxTokens: 20 }, 'You said'),
            request('prompts/get', { name: 'args-prompt', arguments: { city: 'Oslo' } }, 'Oslo'),
            request(
                'completion/complete',
                {
                    ref: { type: 'ref/prompt', name: 'completable-prompt' },
                    argument: { name: 'department', value: 'E' },
                },
                'Engineering',
            ),
            request('resources/read', { uri: 'demo://resource/static/document/features.md' }, 'Features'),
        ],
    },
    '@modelcontextprotocol/server-github': {
        host: 'api.github.com',
        routes: {
            'GET /repos/acme/shop/issues/7': { number: 7, title: 'Crash on ünïcode' },
            'POST /repos/acme/shop/issues': { number: 8, title: 'Slow' },
        },
        steps: [
            step('get_issue', { owner: 'acme', repo: 'shop', issue_number: 7 }, 'Crash on ünïcode'),
            step(
                'create_issue',
                { owner: 'acme', repo: 'shop', title: 'Slow', body: 'Très lent', labels: ['bug'] },
                'Slow',
            ),
            step('get_issue', { owner: 'acme', repo: 'shop', issue_number: 9 }, NOT_FOUND),
        ],
    },
    '@modelcontextprotocol/server-slack': {
        host: 'slack.com',
        routes: {
            'GET /api/conversations.list': { ok: true, channels: [{ id: 'C1', name: 'general' }] },
            'POST /api/chat.postMessage': { ok: true, ts: '1.5' },
        },
        steps: [
            step('slack_list_channels', { limit: 5 }, 'general'),
            step('slack_post_message', { channel_id: 'C1', text: 'Shipped 🎉' }, '1.5'),
        ],
    },
    '@modelcontextprotocol/server-google-maps': {
        host: 'maps.googleapis.com',
        query: 'key',
        routes: {
            'GET /maps/api/geocode/json': {
                status: 'OK',
                results: [
                    {
                        geometry: { location: { lat: 59.9, lng: 10.7 } },
                        formatted_address: 'Oslo, Norge',
                        place_id: 'p1',
                    },
                ],
            },
        },
        steps: [step('maps_geocode', { address: 'Grünerløkka, Oslo' }, '59.9')],
    },
    '@modelcontextprotocol/server-brave-search': {
        host: 'api.search.brave.com',
        header: 'x-subscription-token',
        routes: {
            'GET /res/v1/web/search': {
                web: { results: [{ title: 'Otters', description: 'Swim', url: 'https://o.test' }] },
            },
        },
        steps: [step('brave_web_search', { query: 'sea otters & kelp' }, 'Title: Otters')],
    },
    '@zereight/mcp-gitlab': {
        host: 'gitlab.test',
        denied: 'may not reach registry.npmjs.org',
        routes: {
            'GET /api/v4/projects/acme%2Fshop': {
                id: 4,
                name: 'shop',
                path_with_namespace: 'acme/shop',
                description: 'Sells tea',
            },
        },
        steps: [
            step('get_project', { project_id: 'acme/shop' }, 'Sells tea'),
            step('create_issue', { project_id: '5', title: 'Très lent' }, NOT_FOUND),
        ],
    },
    '@upstash/context7-mcp': {
        host: 'context7.com',
        routes: {
            'GET /api/v2/libs/search': { results: [{ id: '/acme/tea', title: 'Tea', description: 'Brews' }] },
            'GET /api/v2/context': 'Steep for three minutes.',
        },
        steps: [
            step('resolve-library-id', { libraryName: 'tea', query: 'brewing' }, '/acme/tea'),
            step('query-docs', { libraryId: '/acme/tea', query: 'how long' }, 'three minutes'),
        ],
    },
    '@notionhq/notion-mcp-server': {
        host: 'api.notion.com',
        routes: {
            'GET /v1/users/me': { object: 'user', name: 'Robot' },
            'POST /v1/search': { object: 'list', results: [{ id: 'page-1' }] },
        },
        steps: [
            step('API-get-self', {}, 'Robot'),
            step('API-post-search', { query: 'roadmap', page_size: 5 }, 'page-1'),
            step('API-get-block-children', { block_id: 'absent' }, NOT_FOUND),
        ],
    },
    'tavily-mcp': {
        host: 'api.tavily.com',
        repeatsSecretInBody: true,
        routes: {
            'POST /search': {
                query: 'otters',
                results: [{ title: 'Otters', url: 'https://o.test', content: 'They swim' }],
            },
        },
        steps: [step('tavily_search', { query: 'otters' }, 'They swim')],
    },
    'firecrawl-mcp': {
        host: 'api.firecrawl.dev',
        routes: { 'POST /v2/map': { success: true, links: [{ url: 'https://o.test/kelp' }] } },
        steps: [step('firecrawl_map', { url: 'https://o.test' }, 'o.test/kelp')],
    },
    '@supabase/mcp-server-supabase': {
        renamed: ['query_logs'],
        host: 'api.supabase.com',
        routes: {
            'GET /v1/organizations': [{ id: 'org-1', slug: 'acme', name: 'Acme' }],
            'POST /v1/projects/p1/database/migrations': {},
        },
        steps: [
            step('list_organizations', {}, 'Acme'),
            step('apply_migration', { project_id: 'p1', name: 'tea', query: 'create table tea (id int)' }, 'success'),
        ],
    },
    'figma-developer-mcp': {
        host: 'api.figma.com',
        header: 'x-figma-token',
        routes: {
            'GET /v1/files/abc': {
                name: 'Logo',
                components: {},
                componentSets: {},
                styles: {},
                document: {
                    id: '0:0',
                    type: 'DOCUMENT',
                    children: [{ id: '0:1', name: 'Cover page', type: 'CANVAS', children: [] }],
                },
            },
        },
        steps: [step('get_figma_data', { fileKey: 'abc' }, 'Cover page')],
    },
    '@circleci/mcp-server-circleci': {
        host: 'api.circleci.com',
        header: 'circle-token',
        routes: {
            'POST /api/v2/compile-config-with-defaults': {
                valid: false,
                errors: [{ message: 'No jobs' }],
                'output-yaml': '',
                'source-yaml': '',
            },
        },
        steps: [step('config_helper', { params: { configFile: 'version: 2.1' } }, 'No jobs')],
    },
    '@aashari/mcp-server-atlassian-jira': {
        host: 'acme.atlassian.net',
        files: {},
        logFolder: '.mcp/data',
        denied: 'may not write /tmp/mcp',
        routes: { 'GET /rest/api/3/myself': { displayName: 'Ada' } },
        steps: [step('jira_get', { path: '/rest/api/3/myself' }, 'Ada')],
    },
    'airtable-mcp-server': {
        host: 'api.airtable.com',
        routes: { 'GET /v0/meta/bases': { bases: [{ id: 'app1', name: 'Stock', permissionLevel: 'read' }] } },
        steps: [step('list_bases', {}, 'Stock')],
    },
};
