require "sinatra"

get "/orders" do
  logger.info("order accepted with no error")
  logger.warn("stock is low")
  "[]"
end

get "/pay" do
  logger.error("gateway timed out")
  halt 500
end
