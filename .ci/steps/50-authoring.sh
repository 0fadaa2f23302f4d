# A new author's path in each language, from an empty folder outside the checkout.
source .ci/lib.sh

use_node
use_wasm_target
use_python 'componentize-py>=0.25' build mypy ruff mcp==2.4.1 httpx requests tzdata
repo=$PWD
work=$(mktemp -d)
trap 'kill $(jobs -p) 2>/dev/null || true; rm -rf "$work"' EXIT
cd "$work"
mkdir -p bin home/plugins
ln -s "$CUBBY" bin/cubby
# The Rust projects share their dependencies' builds.
export PATH=$work/bin:$PATH CUBBY_HOME=$work/home CARGO_TARGET_DIR=$work/target

# has TEXT PART...
has() {
    local text=$1 part
    shift
    for part; do
        [[ $text == *"$part"* ]] || { echo "expected '$part' in: $text" >&2; return 1; }
    done
}

# fails_with PART COMMAND...
fails_with() {
    local part=$1 output
    shift
    if output=$("$@" 2>&1); then
        echo "expected a failure from: $*" >&2
        return 1
    fi
    has "$output" "$part"
}

# eventually COMMAND...
eventually() {
    for _ in $(seq 600); do
        "$@" 2>/dev/null && return
        sleep 0.5
    done
    "$@"
}

# start NAME LANGUAGE TEMPLATE. Later TypeScript projects borrow the first one's packages.
start() {
    cubby new "$1" --lang "$2" --template "$3" >/dev/null
    if [[ $2 == js && -d hello-js/node_modules ]]; then
        ln -s ../hello-js/node_modules "$1/node_modules"
    fi
}

for language in rust python js; do
    echo "== $language"
    start "hello-$language" "$language" basic
    component=$(cubby build "hello-$language")
    cubby test "hello-$language"
    cubby check --strict "$component"
    cp "$component" home/plugins/
    [[ $(cubby call greet name=Ada) == 'Hello, Ada!' ]]
    has "$(cubby inspect "hello-$language")" 'Greets a person'
    rm home/plugins/*

    # The guide, at the end, builds and tests this template.
    start "issues-$language" "$language" http
done

# Without Node's types, the type check stops the build. It must say what the bundler would.
printf '%s\n' 'import "node:fs";' 'import path from "node:path";' >issues-js/src/plugin.ts
output=$(cubby build issues-js 2>&1 || true)
has "$output" "src/plugin.ts needs Node's fs module" 'npm install --save-dev @types/node'
(cd hello-js && npm install --silent --no-save --no-audit --no-fund @types/node@24 zod@4)

echo '== Every part of the Python and TypeScript SDKs'
fixtures=$repo/tests/fixtures/authoring
for pair in python:py js:ts; do
    project=every-${pair%:*}
    start "$project" "${pair%:*}" basic
    cp -r "$fixtures/files" "$fixtures/tests.toml" "$project/"
    cp "$fixtures/plugin.${pair#*:}" "$project/src/"
done
cat "$fixtures/python.toml" >>every-python/tests.toml
echo '"""Not the library."""' >every-python/src/requests.py
cubby test every-python
rm every-python/src/requests.py
cubby test every-js

echo '== Libraries in Python and TypeScript'
for language in python js; do
    start "libraries-$language" "$language" basic
    cp -r "$fixtures/libraries/$language/." "libraries-$language/"
done
(
    # None of these may be packed. The plugin's own test lists the folder.
    cd libraries-python
    git init --quiet
    echo credentials.json >>.gitignore
    touch src/data/{prod.env,menu.txt~,credentials.json}
    echo '-----BEGIN PRIVATE KEY-----' >src/data/key.pem
    ln -s ../../tests.toml src/data/outside.txt
)
output=$(cubby test libraries-python 2>&1) || { echo "$output" >&2; exit 1; }
has "$output" 'Packed these files' '  src/data/menu.txt' '  src/greetings/words.json' \
    'src/data/credentials.json: Git ignores it' 'src/data/outside.txt: it is a link'
cubby test libraries-js
# -S hides the installed tzdata.
for use in 'ZoneInfo("Asia/Tokyo")' 'available_timezones()'; do
    fails_with 'pip install tzdata' python -S -c \
        "import runpy, sys, zoneinfo; runpy.run_path(sys.argv[1])['adapt'](); zoneinfo.$use" \
        libraries-python/sdk/cubby_sdk/_adapters/for_zoneinfo.py
done
diff -r libraries-js/sdk hello-js/sdk

echo '== With a client and a server'
python "$fixtures/client.py"
has "$(cubby call localize 2>&1)" 'toLocaleString ignores its locale'
fails_with unti cubby set libraries-js unti=lb
rm home/plugins/* home/config.toml

echo '== Lints and types'
cp "$fixtures/client.py" every-python/src/
ruff check --no-cache "$repo/host/templates" "$repo/sdk/python" {every,libraries}-python/src
ruff format --no-cache --check "$repo/host/templates" "$repo/sdk/python" {every,libraries}-python/src
componentize-py --quiet --wit-path every-python/sdk/wit --world plugin bindings bindings
for project in hello-python issues-python every-python libraries-python; do
    MYPYPATH=bindings mypy --strict "$project/src" "$project/sdk/cubby_sdk"
done
(
    cd hello-js
    npx tsc --project ../every-js
    npx tsc --ignoreConfig --noEmit --strict --allowJs --checkJs --module nodenext --skipLibCheck --types node sdk/build/*.mjs
)
(cd hello-rust && cargo fmt --check && cargo test --quiet)

echo '== Each SDK as a package'
cargo package --quiet --allow-dirty --manifest-path "$repo/Cargo.toml" --package cubby-sdk-macros --package cubby-sdk
python -m build --outdir packages "$repo/sdk/python" >/dev/null
npm pack --silent --pack-destination packages "$repo/sdk/js" >/dev/null

# The Python and TypeScript packages are tried in place of a project's sdk/.
start packed-python python http
rm -r packed-python/sdk
pip install --quiet --target packed-python/sdk packages/cubby_sdk-*.whl
mv packed-python/sdk/cubby_sdk/wit packed-python/sdk/
cubby test packed-python

start packed-js js http
(
    cd packed-js
    rm -r sdk node_modules
    cp -a ../hello-js/node_modules .
    npm install --silent --no-audit --no-fund ../packages/cubby-sdk-*.tgz
    sdk=node_modules/cubby-sdk
    npx jco componentize "$sdk/src/entry.ts" --bundle-config "$sdk/build/bundle.mjs" \
        --wit "$sdk/wit" --world-name plugin --disable fetch-event --out packed-js.wasm
    has "$(cubby inspect packed-js.wasm)" list_issues
)

# The host's own package must hold every file that it embeds.
packaged=$(cargo package --list --allow-dirty --manifest-path "$repo/Cargo.toml" --package cubby-mcp)
for file in $(git -C "$repo" ls-files host wit sdk/js sdk/python 'plugins/dist/[a-z]*'); do
    grep -Fqx "$file" <<<"$packaged" || { echo "cargo package leaves out $file" >&2; exit 1; }
done

echo '== Mistakes'
sed -i '/Access.http(/d' issues-python/src/plugin.py
fails_with 'asks for no host' cubby build issues-python
sed -i 's/name: str,/name,/' hello-python/src/plugin.py
fails_with '`name` needs a type annotation' cubby build hello-python
sed -i 's/shout?: boolean/shout?: boolean; when: Date/' hello-js/src/plugin.ts
fails_with 'greet.when has the type Date' cubby build hello-js

# mistake PART LINE...: a TypeScript plugin of these lines fails to build, and its SDK stays as it was.
mistake() {
    local part=$1
    shift
    printf '%s\n' 'import { definePlugin, withSchema } from "cubby-sdk";' "$@" >issues-js/src/plugin.ts
    fails_with "$part" cubby build issues-js
    diff -r issues-js/sdk hello-js/sdk
}
mistake "src/plugin.ts needs Node's fs module, which a plugin does not have. Use \`fs\` from cubby-sdk" \
    'import { readFileSync } from "node:fs";' \
    '/** Reads. */' 'const read = (): string => readFileSync("/a", "utf8");' \
    'export default definePlugin({ tools: { read } });'
mistake 'old: this zod schema cannot give a JSON Schema' \
    'import { z } from "zod/v3";' \
    '/** Is old. */' 'const old = withSchema({ input: z.object({}) }, () => "");' \
    'export default definePlugin({ tools: { old } });'
mistake 'asks for no host' \
    '/** Gets. */' 'const get = async () => (await fetch("https://api.example.com")).status;' \
    'export default definePlugin({ tools: { get } });'
mistake "lost is no prompt's name" 'export default definePlugin({ completions: { lost: {} } });'
printf '%s\n' '@plugin.completion("review", "lost")' 'def lost(typed, known): ...' >>every-python/src/plugin.py
fails_with 'review has no argument `lost`' cubby build every-python

sed -i '/Access::/d' issues-rust/src/lib.rs
fails_with 'does not ask for `http` access' cubby check "$(cubby build issues-rust)"

echo '== cubby dev'
cubby add hello-rust/dist/hello-rust.wasm </dev/null
cubby dev hello-rust >dev.log 2>&1 &
eventually grep -q Watching dev.log
echo 'not Rust' >>hello-rust/src/lib.rs
eventually grep -q 'The build failed' dev.log
[[ $(cubby call greet name=Ada) == 'Hello, Ada!' ]]
sed -i '$d; s/let greeting = format/assert!(name != "Bob", "no Bobs");\n&/' hello-rust/src/lib.rs
eventually fails_with 'no Bobs' cubby call greet name=Bob
has "$(cubby call greet name=Bob 2>&1 || true)" src/lib.rs Backtrace greet
eventually grep -q "$(sha256sum <home/plugins/hello-rust.wasm | cut -d' ' -f1)" home/config.toml

kill $!

# guide LANGUAGE: the shell blocks of the guide that are for every language or for this one.
guide() {
    awk -v own="\`\`\`sh $1" '/^## Publish/ { exit } /^```/ { inside = ($0 == "```sh" || $0 == own); next } inside' \
        "$repo/docs/writing-plugins.md" |
        sed "s/8642/$(free_port)/g; s/--lang rust/--lang $1/; s/^cubby call close_issue.*/on_terminal '&'/"
}

# on_terminal COMMAND: runs it on a terminal, and says yes to its questions.
on_terminal() {
    script --quiet --return --command "$1" /dev/null <<<yes
}

for language in rust python js; do
    echo "== docs/writing-plugins.md, as typed, in $language"
    mkdir "$work/guide-$language"
    cd "$work/guide-$language"
    export CUBBY_HOME=$PWD/home
    guide "$language" >guide.sh
    source guide.sh >guide.log </dev/null
    has "$(cat ../guide.log)" '4 passed, 0 failed' '#7 Checkout times out' 'Close #7?' 'Closed #7 as completed.'
done
