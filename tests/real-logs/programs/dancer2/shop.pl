use Dancer2;
use Carp 'confess';

set host => '127.0.0.1', port => $ARGV[0];
get '/orders' => sub {
    info 'order accepted with no error';
    warning 'stock is low';
    return '[]';
};
get '/pay' => sub { confess 'gateway timed out' };
start;
