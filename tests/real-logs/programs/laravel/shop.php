<?php

require 'Illuminate/autoload.php';

use Illuminate\Contracts\Debug\ExceptionHandler;
use Illuminate\Foundation;

$app = new Foundation\Application(__DIR__);
$app['env'] = 'production';
$app['config'] = new Illuminate\Config\Repository([
    'logging' => ['default' => 'single', 'channels' => ['single' => ['driver' => 'single', 'path' => 'laravel.log']]],
]);
$app->singleton(ExceptionHandler::class, Foundation\Exceptions\Handler::class);
$app->bootstrapWith([Foundation\Bootstrap\HandleExceptions::class]);

for ($order = 1; $order <= 12; $order++) {
    logger()->info('order accepted with no error', ['order' => $order]);
    if ($order % 2 === 0) {
        logger()->warning('stock is low', ['order' => $order]);
    }
    if ($order % 5 === 0) {
        logger()->error('card declined', ['order' => $order]);
    }
}
report(new RuntimeException('no receipt', 0, new RuntimeException('gateway timed out')));
logger()->critical('the till is unreachable');
logger()->info('closing the day');
throw new RuntimeException('ledger is corrupt');
