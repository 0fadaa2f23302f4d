require "logger"
require "rails"
require "action_controller/railtie"

class Shop < Rails::Application
  config.root = __dir__
  config.eager_load = false
end
Shop.initialize!
Shop.routes.draw do
  get "/orders", to: "orders#index"
  get "/pay", to: "orders#pay"
end

class OrdersController < ActionController::Base
  def index
    logger.info("order accepted with no error")
    logger.warn("stock is low")
    render json: []
  end

  def pay = raise(IOError, "gateway timed out")
end

run Shop
