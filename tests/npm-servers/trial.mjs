// node tests/npm-servers/trial.mjs CUBBY [PACKAGE...]
//
// Fetches each server in servers.json twice, with npm and with `cubby add`, and has compare.mjs run the two side by
// side. No code of a server runs here outside the sandbox: compare.mjs gets a network that has nothing but loopback.

import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { conversations } from './conversations.mjs';
import { servers } from './servers.mjs';

const [cubbyPath, ...names] = process.argv.slice(2);
if (!cubbyPath) {
    throw new Error('usage: node trial.mjs CUBBY [PACKAGE...]');
}
const cubby = resolve(cubbyPath);
const work = mkdtempSync(join(tmpdir(), 'cubby-npm-'));

function run(command, args, options) {
    const { status, stderr, error } = spawnSync(command, args, { encoding: 'utf8', timeout: 600_000, ...options });
    return status === 0 ? undefined : `${command} failed: ${error ?? stderr}`;
}

function mustRun(command, args, options) {
    const failure = run(command, args, options);
    if (failure) {
        throw new Error(failure);
    }
}

function installWithNpm(server) {
    mkdirSync(server.project, { recursive: true });
    writeFileSync(join(server.project, 'package.json'), '{}');
    const flags = ['--ignore-scripts', '--no-audit', '--no-fund', '--prefer-offline'];
    mustRun('npm', ['install', ...flags, `${server.package}@${server.version}`], { cwd: server.project });
}

function addToCubby(server) {
    mkdirSync(server.home, { recursive: true });
    // The runtime is compiled once for all servers, as it is in one user's folder.
    symlinkSync(join(work, 'cache'), join(server.home, 'cache'));
    writeFileSync(join(server.home, 'config.toml'), 'version = 1\n\n[server]\noriginal_schemas = true\n');
    const secrets = server.secrets.flatMap((name) => ['--secret', name]);
    const variables = Object.entries(server.variables).flatMap(([name, value]) => ['--set', `${name}=${value}`]);
    const source = `npm:${server.package}@${server.version}`;
    const args = ['add', source, '--name', 'server', '--yes', ...secrets, ...variables, '--', ...server.args];
    const started = performance.now();
    const failure = run(cubby, args, { cwd: server.home, env: { ...process.env, CUBBY_HOME: server.home } });
    writeFileSync(server.added, JSON.stringify({ failure, seconds: (performance.now() - started) / 1000 }));
}

/** Gives the stand-in each API's name and a certificate for it. */
function impersonate(hosts) {
    writeFileSync(join(work, 'hosts'), `127.0.0.1 localhost ${hosts.join(' ')}\n`);
    const newCertificate = [
        'req',
        '-x509',
        '-newkey',
        'ec',
        '-pkeyopt',
        'ec_paramgen_curve:P-256',
        '-nodes',
        '-days',
        '2',
    ];
    mustRun('openssl', [...newCertificate, '-subj', '/CN=Trial CA', '-keyout', 'ca.key', '-out', 'ca.pem'], {
        cwd: work,
    });
    const names = hosts.map((host) => `DNS:${host}`).join(',');
    const extensions = ['-addext', `subjectAltName=${names}`, '-addext', 'basicConstraints=CA:FALSE'];
    const signed = [
        '-CA',
        'ca.pem',
        '-CAkey',
        'ca.key',
        '-subj',
        '/CN=Stand-in',
        '-keyout',
        'site.key',
        '-out',
        'site.pem',
    ];
    mustRun('openssl', [...newCertificate, ...extensions, ...signed], { cwd: work });
}

try {
    mkdirSync(join(work, 'cache'), { mode: 0o700 });
    for (const server of servers(work, names)) {
        console.error(`Fetching ${server.package}`);
        mkdirSync(server.folder, { recursive: true });
        installWithNpm(server);
        addToCubby(server);
    }
    impersonate(Object.values(conversations).flatMap(({ host }) => host ?? []));

    const namespaces = ['--net', '--mount', ...(process.getuid() === 0 ? [] : ['--map-root-user'])];
    const setUp = 'ip link set lo up && mount --bind "$0/hosts" /etc/hosts && exec "$@"';
    const compare = [process.execPath, join(import.meta.dirname, 'compare.mjs'), cubby, work, ...names];
    const { status } = spawnSync('unshare', [...namespaces, 'sh', '-c', setUp, work, ...compare], { stdio: 'inherit' });
    process.exitCode = status ?? 1;
} finally {
    rmSync(work, { recursive: true });
}
