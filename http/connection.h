#pragma once

// One client of a listener, with a bound on every wait and every size.

#include <boost/asio/steady_timer.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <set>

#include "http/listener.h"
#include "http/transport.h"

namespace berth::http {

class Connection;

/// What the connections of one listener share. It lives as long as the last of them.
struct ConnectionSet {
  Handlers handlers;
  std::chrono::milliseconds patience;
  std::set<Connection*> connections;
  std::map<std::string, std::size_t> by_peer;
  bool closing = false;
};

/// It lives for as long as an operation on it is pending, or somebody keeps its exchange.
class Connection final : public Exchange, public std::enable_shared_from_this<Connection> {
 public:
  struct Origin {
    std::string peer;  ///< What its connections are counted under.
    std::optional<uid_t> user;
  };

  Connection(Socket socket, std::shared_ptr<asio::ssl::context> tls, Origin origin,
             std::shared_ptr<ConnectionSet> shared);
  ~Connection() override;

  /// With a refusal, gives that in answer to whatever comes.
  void start(std::optional<Response> refusal);
  void close_if_idle();

  [[nodiscard]] const Request& request() const override { return request_; }
  [[nodiscard]] std::optional<uid_t> peer_user() const override { return origin_.user; }
  bool abandoned() override;
  void respond(Response response) override;
  void begin(Response head, std::function<void()> sent) override;
  void send(const std::string& part, std::function<void()> sent) override;
  void end() override;
  void upgrade(const std::string& protocol, std::function<void(DuplexPtr)> then) override;

 private:
  void await_request();
  void read();
  void parse();

  void take_header();
  void follow(Handlers::Screening screening);
  void refuse(unsigned status, const std::string& message);
  void write(std::string text, std::function<void()> then);
  void write_rest(std::size_t offset, std::function<void()> then);
  void linger();
  void expire_after(std::chrono::milliseconds delay, bool reading);

  Transport transport_;
  Origin origin_;
  std::shared_ptr<ConnectionSet> shared_;
  asio::steady_timer timer_;
  std::optional<boost::beast::http::request_parser<boost::beast::http::string_body>> parser_;
  std::uint64_t body_limit_ = 0;
  std::string unread_;
  std::string unsent_;
  std::array<char, 16384> block_;
  Request request_;
  bool timed_out_ = false;
  bool keep_alive_ = false;
  bool idle_ = false;  ///< Between two requests.
};

}  // namespace berth::http
