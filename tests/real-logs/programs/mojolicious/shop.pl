use Mojolicious::Lite -signatures;
use Carp 'confess';

get '/orders' => sub ($c) {
    $c->log->info('order accepted with no error');
    $c->log->warn('stock is low');
    $c->render(json => []);
};
get '/pay' => sub { confess 'gateway timed out' };
get '/close' => sub ($c) {
    $c->log->fatal('the till is unreachable');
    $c->rendered(204);
};
app->start;
