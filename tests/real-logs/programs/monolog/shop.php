<?php

require 'Monolog/autoload.php';

$log = new Monolog\Logger('shop', [new Monolog\Handler\StreamHandler('php://stderr')]);
for ($order = 1; $order <= 12; $order++) {
    $log->debug('looking up order', ['order' => $order]);
    $log->info('order accepted with no error', ['order' => $order]);
    if ($order % 2 === 0) {
        $log->warning('stock is low', ['order' => $order]);
    }
    if ($order % 5 === 0) {
        $log->error('card declined', ['order' => $order]);
    }
}
$log->error('refund failed', ['exception' => new RuntimeException('gateway timed out')]);
$log->critical('the till is unreachable');
$log->alert('the spare till is unreachable');
$log->emergency('no till is left');
$log->notice('closing the day');
throw new RuntimeException('ledger is corrupt');
