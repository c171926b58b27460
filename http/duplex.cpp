#include "http/duplex.h"

#include "http/transport.h"

namespace berth::http {
namespace {

class TransportDuplex final : public Duplex, public std::enable_shared_from_this<TransportDuplex> {
 public:
  explicit TransportDuplex(std::shared_ptr<Transport> transport) : transport_(std::move(transport)) {}

  void read(std::function<void(std::optional<std::string_view>)> then) override {
    transport_->read_some(asio::buffer(block_),
                          [self = shared_from_this(), then = std::move(then)](ErrorCode error, std::size_t count) {
                            then(error ? std::nullopt : std::optional(std::string_view(self->block_.data(), count)));
                          });
  }

  void write(std::string bytes, std::function<void()> then) override {
    unsent_ = std::move(bytes);
    write_from(0, std::move(then));
  }

  void close() override { transport_->close(); }

 private:
  void write_from(std::size_t offset, std::function<void()> then) {
    if (offset == unsent_.size()) return then();
    transport_->write_some(asio::buffer(unsent_) + offset, [self = shared_from_this(), offset, then = std::move(then)](
                                                               ErrorCode error, std::size_t count) mutable {
      self->write_from(error ? self->unsent_.size() : offset + count, std::move(then));
    });
  }

  std::shared_ptr<Transport> transport_;
  std::array<char, 65536> block_;
  std::string unsent_;
};

void copy_on(const DuplexPtr& from, const DuplexPtr& to) {
  from->read([from, to](std::optional<std::string_view> bytes) {
    if (bytes) return to->write(std::string(*bytes), [from, to] { copy_on(from, to); });
    from->close();
    to->close();
  });
}

}  // namespace

DuplexPtr duplex_of(std::shared_ptr<Transport> transport) {
  return std::make_shared<TransportDuplex>(std::move(transport));
}

DuplexPtr duplex_of(asio::io_context& context, Descriptor unix_socket) {
  const asio::generic::stream_protocol protocol(AF_UNIX, 0);
  return duplex_of(std::make_shared<Transport>(Socket(context, protocol, unix_socket.release()), nullptr));
}

void splice(const DuplexPtr& one, const DuplexPtr& other) {
  copy_on(one, other);
  copy_on(other, one);
}

}  // namespace berth::http
