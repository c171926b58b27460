#include "http/conversation.h"

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>
#include <boost/url.hpp>
#include <boost/url/src.hpp>
#include <sstream>

#include "base/text.h"
#include "http/transport.h"

namespace berth::http {
namespace {

using Stage = Failure::Stage;

constexpr std::chrono::seconds connect_patience(10);

std::string request_head(const Request& request, const std::string& host) {
  boost::beast::http::request_header<> head;
  head.method_string(request.method);
  head.target(target_of(request));
  head.set("host", host);
  head.set("connection", "close");
  head.set("content-length", std::to_string(request.body.size()));
  for (const auto& [name, value] : request.headers) {
    if (value.find_first_of("\r\n") != std::string::npos)
      throw Failure(Stage::Refused, formatted("its {} has a line break", name));
    head.set(name, value);
  }
  return (std::ostringstream() << head).str();
}

std::shared_ptr<asio::ssl::context> client_tls(const Peer& peer) {
  const std::string& ca_file = peer.ca_file;
  auto tls = std::make_shared<asio::ssl::context>(asio::ssl::context::tls_client);
  tls->set_verify_mode(asio::ssl::verify_peer);
  ErrorCode error;
  ca_file.empty() ? tls->set_default_verify_paths(error) : tls->load_verify_file(ca_file, error);
  if (error) throw Failure(Stage::Refused, "cannot read the certificates in " + ca_file);
  // A job is given its server's own certificate, which need not be an authority's.
  if (!ca_file.empty())
    X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(tls->native_handle()), X509_V_FLAG_PARTIAL_CHAIN);
  if (peer.certificate_file.empty()) return tls;
  if (tls->use_certificate_chain_file(peer.certificate_file, error))
    throw Failure(Stage::Refused, "cannot read the certificate in " + peer.certificate_file);
  if (tls->use_private_key_file(peer.key_file, asio::ssl::context::pem, error))
    throw Failure(Stage::Refused, formatted("cannot use {} as the key of {}", peer.key_file, peer.certificate_file));
  return tls;
}

}  // namespace

Conversation::Conversation(const Peer& peer) : patience_(peer.patience) {
  peer.address.starts_with(unix_scheme) ? connect_by_socket(peer) : connect_by_tcp(peer);
  // Or a child would keep it open after this process has died.
  fcntl(transport().socket().native_handle(), F_SETFD, FD_CLOEXEC);
}

void Conversation::connect_by_socket(const Peer& peer) {
  transport_.emplace(Socket(context_), nullptr);
  const SocketPath path(peer.address.substr(unix_scheme.size()));
  ErrorCode error;
  transport_->socket().connect(asio::local::stream_protocol::endpoint(path.get()), error);
  if (error) throw Failure(error == asio::error::access_denied ? Stage::Refused : Stage::Connecting, error.message());
}

Response Conversation::run(const Request& request, const TakeBody& take) {
  // If sending fails, the server may have refused early and said why.
  const std::string text = request_head(request, host_) + request.body;
  for (asio::const_buffer rest = asio::buffer(text); rest.size() > 0;) {
    const auto [error, count] = await([&](auto done) { transport_->write_some(rest, done); }, patience_);
    if (error) break;
    rest += count;
  }
  return read(take);
}

std::pair<ErrorCode, std::size_t> Conversation::await(const std::function<void(Transport::Done)>& start,
                                                      Patience patience) {
  std::optional<std::pair<ErrorCode, std::size_t>> result;
  start([&](ErrorCode error, std::size_t count) { result.emplace(error, count); });
  context_.restart();
  patience ? context_.run_for(*patience) : context_.run();
  if (result) return *result;
  transport_->close();
  context_.run();
  return {asio::error::timed_out, 0};
}

void Conversation::connect_by_tcp(const Peer& peer) {
  const auto url = boost::urls::parse_uri(peer.address);
  if (!url || (url->scheme() != "http" && url->scheme() != "https") || url->host_address().empty()) {
    throw Failure(Stage::Refused, "an address is unix:PATH, http://HOST:PORT or https://HOST:PORT");
  }
  host_ = url->encoded_host_and_port().decode();
  transport_.emplace(Socket(context_), url->scheme() == "https" ? client_tls(peer) : nullptr);
  ErrorCode error;
  const std::string port(url->has_port() ? url->port() : url->scheme());
  for (const auto& found : asio::ip::tcp::resolver(context_).resolve(url->host_address(), port, {}, error)) {
    transport_->close();
    const auto connect = [&](const Transport::Done& done) {
      transport_->socket().async_connect(found.endpoint(), [done](ErrorCode failure) { done(failure, 0); });
    };
    error = await(connect, connect_patience).first;
    if (!error) break;
  }
  if (error) throw Failure(Stage::Connecting, error.message());
  transport_->socket().set_option(asio::ip::tcp::no_delay(true), error);
  // A call may wait for days, so only this can tell that the other machine has gone.
  transport_->socket().set_option(asio::socket_base::keep_alive(true), error);
  const int idle_seconds = 60;
  setsockopt(transport_->socket().native_handle(), IPPROTO_TCP, TCP_KEEPIDLE, &idle_seconds, sizeof idle_seconds);
  if (transport_->tls()) shake_hands(peer.server_name.empty() ? url->host_address() : peer.server_name);
}

void Conversation::shake_hands(const std::string& host) {
  SSL* session = transport_->tls()->native_handle();
  SSL_set1_host(session, host.c_str());
  SSL_set_tlsext_host_name(session, host.c_str());
  const ErrorCode error =
      await([this](auto done) { transport_->handshake(asio::ssl::stream_base::client, done); }, connect_patience).first;
  if (const long verdict = SSL_get_verify_result(session); verdict != X509_V_OK) {
    throw Failure(Stage::Refused,
                  std::string("its certificate is not trusted: ") + X509_verify_cert_error_string(verdict));
  }
  if (error) throw Failure(Stage::Connecting, "TLS failed: " + error.message());
}

Response Conversation::read(const TakeBody& take) {
  namespace beast = boost::beast::http;
  beast::response_parser<beast::string_body> parser;
  parser.body_limit(std::numeric_limits<std::uint64_t>::max());
  parser.eager(true);
  std::string unread;
  for (std::array<char, 65536> block; !parser.is_done();) {
    auto [error, count] = await([&](auto done) { transport_->read_some(asio::buffer(block), done); }, patience_);
    if (error == asio::error::eof && parser.is_header_done()) {
      parser.put_eof(error);
    } else if (!error) {
      unread.append(block.data(), count);
      unread.erase(0, parser.put(asio::buffer(unread), error));
    }
    if (error && error != beast::error::need_more) throw Failure(Stage::Talking, error.message());
    if (take && parser.is_header_done() && parser.get().result_int() == 200) take(parser.get().body());
  }
  Response response{.status = parser.get().result_int(), .headers = {}, .body = std::move(parser.get().body())};
  for (const auto& each : parser.get()) {
    response.headers[boost::algorithm::to_lower_copy(std::string(each.name_string()))] = each.value();
  }
  return response;
}

std::string target_of(const Request& request) {
  boost::urls::url target("/");
  target.segments().assign(request.path.begin(), request.path.end());
  target.set_path_absolute(true);
  // More than a URL needs, since servers read + and ; in their own ways.
  const auto encoded = [](const std::string& text) { return boost::urls::encode(text, boost::urls::unreserved_chars); };
  for (const auto& [name, value] : request.query) target.encoded_params().append({encoded(name), encoded(value)});
  return std::string(target.buffer());
}

Response ask(const Peer& peer, const Request& request) { return Conversation(peer).run(request); }

Response follow(const Peer& peer, const Request& request, const TakeBody& take, const std::stop_token& stop) {
  Conversation conversation(peer);
  const int socket = conversation.transport().socket().native_handle();
  // A copy, since the conversation closes its own when its patience ends.
  const Descriptor copy(fcntl(socket, F_DUPFD_CLOEXEC, 0));
  const std::stop_callback hang_up(stop, [&copy] { shutdown(copy.get(), SHUT_RDWR); });
  return conversation.run(request, take);
}

}  // namespace berth::http
