<?php

require 'Symfony/Component/HttpKernel/autoload.php';

$log = new Symfony\Component\HttpKernel\Log\Logger('info');
for ($order = 1; $order <= 12; $order++) {
    $log->info('order {order} accepted with no error', ['order' => $order]);
    if ($order % 2 === 0) {
        $log->warning('stock is low for order {order}', ['order' => $order]);
    }
    if ($order % 5 === 0) {
        $log->error('card declined for order {order}', ['order' => $order]);
    }
}
$log->error('refund failed: {exception}', ['exception' => new RuntimeException('gateway timed out')]);
$log->critical('the till is unreachable');
$log->info('closing the day');
throw new RuntimeException('ledger is corrupt');
