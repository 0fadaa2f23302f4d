#!/usr/bin/env escript
-mode(compile).

main(_) ->
    lists:foreach(fun accept/1, lists:seq(1, 12)),
    proc_lib:spawn(fun() -> error(gateway_timed_out) end),
    timer:sleep(1000),
    logger:critical("the till is unreachable"),
    logger:notice("closing the day"),
    logger_std_h:filesync(default),
    timer:sleep(500),
    error('ledger is corrupt').

accept(Order) ->
    logger:notice("order ~b accepted with no error", [Order]),
    Order rem 2 =:= 0 andalso logger:warning("stock is low for order ~b", [Order]),
    Order rem 5 =:= 0 andalso logger:error("card declined for order ~b", [Order]).
