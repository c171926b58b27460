#include "http/tunnel.h"

#include <boost/asio/post.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/websocket/stream.hpp>

#include "http/conversation.h"
#include "http/duplex.h"

namespace berth::http {
namespace {

namespace websocket = boost::beast::websocket;

/// A Transport in the form that Beast asks for.
struct BeastStream {
  using executor_type = Socket::executor_type;  // NOLINT(readability-identifier-naming): Beast asks for this name.

  [[nodiscard]] executor_type get_executor() const { return transport.socket().get_executor(); }

  void async_read_some(const auto& buffers, auto handler) {
    transport.read_some(first_of<asio::mutable_buffer>(buffers), copyable(std::move(handler)));
  }
  void async_write_some(const auto& buffers, auto handler) {
    transport.write_some(first_of<asio::const_buffer>(buffers), copyable(std::move(handler)));
  }

  template <class Buffer>
  static Buffer first_of(const auto& buffers) {
    for (auto next = asio::buffer_sequence_begin(buffers); next != asio::buffer_sequence_end(buffers); ++next) {
      if (const Buffer buffer(*next); buffer.size() > 0) return buffer;
    }
    return {};
  }

  template <class Handler>
  static Transport::Done copyable(Handler handler) {
    return [shared = std::make_shared<Handler>(std::move(handler))](ErrorCode error, std::size_t count) {
      (*shared)(error, count);
    };
  }

  friend void beast_close_socket(BeastStream& stream) { stream.transport.close(); }

  Transport& transport;
};

template <class Handler>
void async_teardown(boost::beast::role_type /*role*/, BeastStream& stream, Handler&& handler) {
  stream.transport.close();
  asio::post(stream.get_executor(), [done = std::forward<Handler>(handler)]() mutable { done(ErrorCode()); });
}

class WebSocket final : public Duplex {
 public:
  WebSocket(Conversation& conversation, const Messages& messages)
      : stream_(BeastStream{conversation.transport()}), messages_(messages) {}

  void open(const std::string& host, const Request& request, const Transport::Done& done) {
    stream_.set_option(websocket::stream_base::decorator([&request](websocket::request_type& head) {
      for (const auto& [name, value] : request.headers) head.set(name, value);
    }));
    stream_.async_handshake(answer_, host, target_of(request), [done](ErrorCode error) { done(error, 0); });
  }

  void send(std::string message, const Transport::Done& done) {
    unsent_ = std::move(message);
    is_writing_ = true;
    stream_.async_write(asio::buffer(unsent_), Transport::Done([this, done](ErrorCode error, std::size_t count) {
                          is_writing_ = false;
                          done(error, count);
                        }));
  }

  void read(std::function<void(std::optional<std::string_view>)> then) override {
    message_.clear();
    stream_.async_read(
        message_, Transport::Done([this, then = std::move(then)](ErrorCode error, std::size_t) {
          error ? then(std::nullopt)
                : then(messages_.unwrap({static_cast<const char*>(message_.data().data()), message_.size()}));
        }));
  }

  void write(std::string bytes, std::function<void()> then) override {
    send(messages_.wrap(bytes), [then = std::move(then)](ErrorCode, std::size_t) { then(); });
  }

  void close() override {
    Transport& transport = stream_.next_layer().transport;
    if (is_writing_ || !stream_.is_open() || std::exchange(is_closing_, true)) return transport.close();
    send(messages_.closing, [&transport](ErrorCode, std::size_t) { transport.close(); });
  }

  [[nodiscard]] std::string last_words() const {
    return answer_.body().empty() ? stream_.reason().reason.c_str() : answer_.body();
  }

 private:
  websocket::stream<BeastStream, false> stream_;
  const Messages& messages_;
  websocket::response_type answer_;
  boost::beast::flat_buffer message_;
  std::string unsent_;
  bool is_writing_ = false;
  bool is_closing_ = false;
};

void carry_until_closed(Conversation& conversation, const DuplexPtr& server, Descriptor socket) {
  splice(server, duplex_of(conversation.context(), std::move(socket)));
  conversation.context().restart();
  conversation.context().run();
}

}  // namespace

std::optional<Response> carry(const Peer& peer, Request request, const std::string& protocol, Descriptor socket) {
  request.headers.insert({{"connection", "upgrade"}, {"upgrade", protocol}});
  Peer impatient = peer;
  impatient.patience = peer.patience.value_or(std::chrono::seconds(30));
  const auto conversation = std::make_shared<Conversation>(impatient);
  Response answer = conversation->run(request);
  if (answer.status != 101) return answer;
  carry_until_closed(*conversation, duplex_of(std::shared_ptr<Transport>(conversation, &conversation->transport())),
                     std::move(socket));
  return std::nullopt;
}

std::string carry_in_websocket(const Peer& peer, const Request& request, const Messages& messages, Descriptor socket) {
  Conversation conversation(peer);
  const auto server = std::make_shared<WebSocket>(conversation, messages);
  const ErrorCode error =
      conversation.await([&](const auto& done) { server->open(conversation.host(), request, done); }, peer.patience)
          .first;
  if (error == websocket::error::upgrade_declined) return server->last_words();
  if (error) throw Failure(Failure::Stage::Talking, error.message());
  for (const std::string& message : messages.opening)
    conversation.await([&](const auto& done) { server->send(message, done); }, peer.patience);
  carry_until_closed(conversation, server, std::move(socket));
  return server->last_words();
}

}  // namespace berth::http
