# Round 1, C#: ASP.NET Core's default console logger.
source tests/real-logs/programs/lib.sh
apt_install curl
conda_install dotnet dotnet-sdk dotnet-aspnetcore dotnet-runtime
export DOTNET_ROOT=$TOOLS/dotnet/lib/dotnet DOTNET_CLI_HOME=$OWN_TOOLS DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1
export DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE=1 DOTNET_GENERATE_ASPNET_CERTIFICATE=false
PATH=$DOTNET_ROOT:$PATH
echo '<configuration><packageSources><clear /></packageSources></configuration>' >nuget.config
dotnet build --disable-build-servers --output out
serve dotnet out/shop.dll --urls "http://127.0.0.1:$port"
browse
get /close
wait_for grep -q 'ledger is corrupt' app.log
stop
# Two unhandled exceptions in requests, a critical entry and the crash. A 404 is logged as info.
expect app.log 4 8 no-stamps
