require "webrick"

server = WEBrick::HTTPServer.new(BindAddress: "127.0.0.1", Port: ARGV[0])
server.mount_proc("/orders") do |_, response|
  server.logger.info("order accepted with no error")
  server.logger.warn("stock is low")
  response.body = "[]"
end
server.mount_proc("/pay") { raise IOError, "gateway timed out" }
trap("TERM") { server.shutdown }
server.start
