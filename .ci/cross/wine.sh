# Sourced after .ci/lib.sh.

# Starts Wine in a new prefix, which is stopped and deleted when the script exits.
start_wine() {
    WINEPREFIX=$(mktemp -d)
    # Without mscoree and mshtml, Wine does not download Mono and Gecko.
    export WINEPREFIX WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe=' LC_ALL=C.UTF-8
    trap 'wineserver --kill || true; wineserver --wait; rm -rf "$WINEPREFIX"' EXIT
    # Wine's own processes start here, so that they do not inherit a test's pipes and keep them open.
    wineserver --persistent
    wineboot --init &>/dev/null

    # Rust's standard library gets random bytes from a library that Wine 8 lacks.
    local library=$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll
    [[ -e $library ]] || x86_64-w64-mingw32-gcc -shared -o "$library" -x c - <<'C'
#include <windows.h>
#include <ntsecapi.h>
__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE data, SIZE_T size) { return RtlGenRandom(data, size); }
C
}
