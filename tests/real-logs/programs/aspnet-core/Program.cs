var app = WebApplication.Create(args);
app.MapGet("/orders", () =>
{
    app.Logger.LogInformation("Order accepted with no error");
    app.Logger.LogWarning("Stock is low");
    return "[]";
});
app.MapGet("/pay", string () => throw new InvalidOperationException("No receipt", new TimeoutException("Gateway timed out")));
app.MapGet("/close", () =>
{
    app.Logger.LogCritical("The till is unreachable");
    app.Logger.LogInformation("Closing the day");
    new Thread(() =>
    {
        Thread.Sleep(1000);
        throw new InvalidOperationException("The ledger is corrupt");
    }).Start();
});
app.Run();
