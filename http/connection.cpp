#include "http/connection.h"

#include <poll.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/beast/core/buffers_to_string.hpp>
#include <boost/beast/http/chunk_encode.hpp>
#include <boost/beast/http/write.hpp>
#include <boost/url.hpp>
#include <sstream>

#include "base/text.h"

namespace berth::http {
namespace {

namespace beast = boost::beast::http;

std::string response_head(const Response& response) {
  beast::response_header<> head;
  head.result(response.status);
  for (const auto& [name, value] : response.headers) head.set(name, value);
  head.set("x-content-type-options", "nosniff");
  head.set("cache-control", "no-store");
  return (std::ostringstream() << head).str();
}

std::string too_large(std::uint64_t limit) { return formatted("the body is larger than {} bytes", limit); }

}  // namespace

Connection::Connection(Socket socket, std::shared_ptr<asio::ssl::context> tls, Origin origin,
                       std::shared_ptr<ConnectionSet> shared)
    : transport_(std::move(socket), std::move(tls)),
      origin_(std::move(origin)),
      shared_(std::move(shared)),
      timer_(transport_.socket().get_executor()) {
  shared_->connections.insert(this);
  ++shared_->by_peer[origin_.peer];
}

Connection::~Connection() {
  shared_->connections.erase(this);
  if (--shared_->by_peer[origin_.peer] == 0) shared_->by_peer.erase(origin_.peer);
}

void Connection::start(std::optional<Response> refusal) {
  expire_after(refusal ? std::chrono::seconds(1) : shared_->patience, false);
  transport_.handshake(asio::ssl::stream_base::server,
                       [self = shared_from_this(), refusal = std::move(refusal)](ErrorCode error, std::size_t) {
                         if (!error) refusal ? self->respond(*refusal) : self->await_request();
                       });
}

void Connection::close_if_idle() {
  if (idle_) transport_.close();
}

void Connection::expire_after(std::chrono::milliseconds delay, bool reading) {
  timer_.expires_after(delay);
  timer_.async_wait([weak = weak_from_this(), reading](ErrorCode error) {
    const auto self = weak.lock();
    // A wait that was due when the timer was set again still ends without an error.
    if (error || !self || self->timer_.expiry() > std::chrono::steady_clock::now()) return;
    if (!reading || self->idle_) return self->transport_.close();
    self->timed_out_ = true;
    self->transport_.socket().cancel(error);
  });
}

void Connection::await_request() {
  parser_.emplace();
  parser_->header_limit(header_limit_bytes);
  parser_->body_limit(std::numeric_limits<std::uint64_t>::max());
  request_ = {};
  keep_alive_ = false;
  expire_after(shared_->patience, true);
  parse();
}

void Connection::read() {
  transport_.read_some(asio::buffer(block_), [self = shared_from_this()](ErrorCode error, std::size_t count) {
    if (self->timed_out_) return self->refuse(408, "the request did not arrive in time");
    if (error) return;
    self->unread_.append(self->block_.data(), count);
    self->parse();
  });
}

void Connection::parse() {
  while (!parser_->is_done()) {
    if (unread_.empty()) return read();
    idle_ = false;
    const bool had_header = parser_->is_header_done();
    ErrorCode error;
    unread_.erase(0, parser_->put(asio::buffer(unread_), error));
    if (error == beast::error::need_more && unread_.size() <= header_limit_bytes) return read();
    if (error == beast::error::body_limit) return refuse(413, too_large(body_limit_));
    if (error == beast::error::header_limit || error == beast::error::need_more) {
      return refuse(431, formatted("the headers are larger than {} bytes", header_limit_bytes));
    }
    if (error) return refuse(400, "this is not HTTP: " + error.message());
    if (!had_header) return take_header();
  }
  timer_.expires_at(asio::steady_timer::time_point::max());
  keep_alive_ = parser_->keep_alive() && parser_->get().version() == 11;
  request_.body = std::move(parser_->get().body());
  shared_->handlers.handle(shared_from_this());
}

void Connection::take_header() {
  const auto& message = parser_->get();
  const auto target = boost::urls::parse_origin_form(message.target());
  if (!target) return refuse(400, "the path or the query is not well formed");
  request_.method = message.method_string();
  for (const auto& segment : target->segments()) request_.path.emplace_back(segment);
  for (const auto& parameter : target->params()) request_.query[parameter.key] = parameter.value;
  for (const auto& each : message)
    request_.headers[boost::algorithm::to_lower_copy(std::string(each.name_string()))] = each.value();

  const auto self = shared_from_this();
  shared_->handlers.screen(self, [self](Handlers::Screening screening) { self->follow(std::move(screening)); });
}

void Connection::follow(Handlers::Screening screening) {
  if (screening.refusal) return respond(std::move(*screening.refusal));
  const std::uint64_t limit = screening.body_limit_bytes;
  const std::uint64_t length = parser_->content_length().value_or(0);
  if (length > limit) return refuse(413, too_large(limit));
  parser_->body_limit(body_limit_ = limit);
  const std::chrono::milliseconds allowance = shared_->patience + std::chrono::seconds(length >> 20U);
  expire_after(allowance, true);
  if (field(request_.headers, "expect") != "100-continue") return parse();
  write(response_head({.status = 100}), [this, allowance] {
    expire_after(allowance, true);
    parse();
  });
}

void Connection::refuse(unsigned status, const std::string& message) {
  respond(shared_->handlers.refusal(status, message));
}

bool Connection::abandoned() {
  pollfd watched{transport_.socket().native_handle(), POLLRDHUP, 0};
  return !transport_.socket().is_open() || poll(&watched, 1, 0) > 0;
}

void Connection::respond(Response response) {
  keep_alive_ = keep_alive_ && !shared_->closing;
  response.headers["content-length"] = std::to_string(response.body.size());
  if (!keep_alive_) response.headers["connection"] = "close";
  write(response_head(response) + (request_.method == "HEAD" ? "" : response.body), [this] {
    if (!keep_alive_) return linger();
    idle_ = true;
    await_request();
  });
}

void Connection::begin(Response head, std::function<void()> sent) {
  head.headers["transfer-encoding"] = "chunked";
  head.headers["connection"] = "close";
  write(response_head(head), std::move(sent));
}

void Connection::send(const std::string& part, std::function<void()> sent) {
  if (part.empty()) return sent();
  write(boost::beast::buffers_to_string(beast::make_chunk(asio::buffer(part))), std::move(sent));
}

void Connection::end() {
  write(boost::beast::buffers_to_string(beast::make_chunk_last()), [] {});
}

void Connection::upgrade(const std::string& protocol, std::function<void(DuplexPtr)> then) {
  write(
      response_head({.status = 101, .headers = {{"connection", "upgrade"}, {"upgrade", protocol}}}),
      [this, then = std::move(then)] { then(duplex_of(std::shared_ptr<Transport>(shared_from_this(), &transport_))); });
}

void Connection::write(std::string text, std::function<void()> then) {
  unsent_ = std::move(text);
  write_rest(0, std::move(then));
}

void Connection::write_rest(std::size_t offset, std::function<void()> then) {
  if (offset == unsent_.size()) {
    unsent_ = std::string();
    timer_.expires_at(asio::steady_timer::time_point::max());
    return then();
  }
  expire_after(shared_->patience, false);
  transport_.write_some(asio::buffer(unsent_) + offset, [self = shared_from_this(), offset, then = std::move(then)](
                                                            ErrorCode error, std::size_t count) mutable {
    if (!error) self->write_rest(offset + count, std::move(then));
  });
}

/// Closing with input unread resets the connection, and the client would lose the answer that says why.
void Connection::linger() {
  if (parser_ && parser_->is_done()) return;
  ErrorCode ignored;
  if (timer_.expiry() == asio::steady_timer::time_point::max()) {
    transport_.socket().shutdown(Socket::shutdown_send, ignored);
    expire_after(std::chrono::seconds(1), false);
  }
  transport_.socket().async_read_some(asio::buffer(block_), [self = shared_from_this()](ErrorCode error, std::size_t) {
    if (!error) self->linger();
  });
}

}  // namespace berth::http
