require "sidekiq"

class OrderJob
  include Sidekiq::Worker
  sidekiq_options retry: false

  def perform(order)
    logger.info("order #{order} accepted with no error")
    logger.warn("stock is low") if order.even?
    logger.error("card declined") if order % 5 == 0
    logger.fatal("the till is unreachable") if order == 11
    raise IOError, "gateway timed out" if order == 7
  end
end
