<?php

function close_day(): void
{
    throw new RuntimeException('ledger is corrupt', 0, new LogicException('totals differ'));
}

$stock = [];
for ($order = 1; $order <= 12; $order++) {
    trigger_error("order $order accepted with no error", E_USER_NOTICE);
    if ($order % 2 === 0) {
        $left = $stock[$order];
    }
}
error_log('closing the day');
if ($argc > 1) {
    ini_set('memory_limit', '8M');
    $report = str_repeat('x', 16 << 20);
}
close_day();
