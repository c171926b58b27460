// token and user.

#include <iostream>

#include "base/public_json.h"
#include "base/text.h"
#include "tools/berth/commands.h"
#include "tools/berth/kubeconfig.h"
#include "tools/berth/moment.h"
#include "tools/berth/output.h"

namespace berth::tools {
namespace {

Row access_row(const Access& access) {
  const bool bound = access.role == Role::Submitter;
  return {access.user, std::string(name_of(access.role)), bound ? join(access.namespaces, ",") : "",
          bound ? cat(access.max_priority) : ""};
}

const Row access_heading{"USER", "ROLE", "NAMESPACES", "MAX-PRIORITY"};

/// What a token and a grant both say.
class AccessFlags {
 public:
  void declare(Flags& flags, Role least) {
    flags.choice("--role", role_, "What it may do", Flags::Need::Optional, nullptr, least);
    flags.add("--namespaces", namespaces_, "For a submitter: names joined by commas, or * (default: that of -n)");
    flags.add("--max-priority", max_priority_, "For a submitter: the highest priority (default: 0)",
              std::numeric_limits<int>::min());
  }

  [[nodiscard]] Access access(const std::string& user, const Session& session) const {
    if (!role_) throw UsageError("--role is required");
    if (role_ != Role::Submitter && (max_priority_ || !namespaces_.empty()))
      throw UsageError("--namespaces and --max-priority bind only a submitter");
    return {.user = user,
            .role = *role_,
            .namespaces = split(namespaces_.empty() ? session.space() : namespaces_, ','),
            .max_priority = max_priority_.value_or(0)};
  }

 private:
  std::optional<Role> role_;
  std::string namespaces_;
  std::optional<int> max_priority_;
};

class TokenCommand final : public Command {
 public:
  void declare(Flags& flags) override {
    flags.choice("action", action_, {"create", "list", "revoke"}, "What to do", Flags::Need::Required);
    flags.add("id", id_, "With revoke: the token's id", 1);
    access_.declare(flags, Role::Viewer);
    flags.add("--user", user_, "Whom it acts as, and whom its jobs run as (default: you, if it can submit)");
    flags.add("--expires", expires_, "After how long, as in 12h or 30d (default: never)");
    flags.add("--kubeconfig", as_kubeconfig_, "With create: print a file for kubectl, in place of the secret");
    flags.output(format_, "the secret alone, or a table");
  }

  int run(Session& session) override {
    if (id_.has_value() != (action_ == "revoke"))
      throw UsageError("revoke takes a token's id, and the others take none");
    if (as_kubeconfig_ && action_ != "create") throw UsageError("--kubeconfig goes with create");
    if (action_ == "create") create(session);
    if (action_ == "list") list(session.reader().tokens());
    if (action_ == "revoke") {
      session.call([&](Client& client) { client.revoke_token(*id_); });
      std::cout << "token/" << *id_ << " revoked\n";
    }
    return 0;
  }

 private:
  void create(Session& session) const {
    NewToken request{.access = access_.access(user_, session), .with_address = as_kubeconfig_};
    if (!expires_.empty())
      request.expires_in_seconds = std::chrono::ceil<Seconds>(duration("--expires", expires_)).count();
    Token token;
    session.call([&](Client& client) { token = client.create_token(request); });
    if (!token.warning.empty()) {
      print_warnings({token.warning});
    } else if (token.access.role == Role::Submitter && user_.empty()) {
      print_warnings({formatted("its jobs will run as {}; --user names another", token.access.user)});
    }
    if (as_kubeconfig_) {
      // The way by which this command came works from here too.
      if (session.server_address().starts_with("http")) token.server = session.server_address();
      print_document(kubeconfig_for(token, session.space()), format_.empty() ? "yaml" : format_);
    } else if (!format_.empty()) {
      return print_document(to_tree(token), format_);
    } else {
      std::cout << token.secret << '\n';
    }
    std::cerr << "This is token " << token.id << ". It is not stored, and cannot be shown again.\n";
  }

  void list(const std::vector<Token>& tokens) const {
    for (const Token& token : tokens) {
      if (!token.warning.empty()) print_warnings({token.warning});
    }
    if (!format_.empty()) return print_document(to_tree(tokens), format_);
    const auto row = [](std::string id, Row cells, const Row& more) {
      cells.insert(cells.begin(), std::move(id));
      cells.insert(cells.end(), more.begin(), more.end());
      return cells;
    };
    std::vector<Row> rows{row("ID", access_heading, {"CREATED", "BY", "EXPIRES"})};
    for (const Token& token : tokens) {
      rows.push_back(row(cat(token.id), access_row(token.access),
                         {short_time(token.created_at), token.created_by, short_time(token.expires_at)}));
    }
    print_table(rows);
  }

  std::string action_;
  std::optional<int> id_;
  AccessFlags access_;
  std::string user_;
  std::string expires_;
  bool as_kubeconfig_ = false;
  std::string format_;
};

class UserCommand final : public Command {
 public:
  void declare(Flags& flags) override {
    flags.choice("action", action_, {"grant", "list", "revoke", "whoami"}, "What to do", Flags::Need::Required);
    flags.add("name", name_, "With grant and revoke: a user, a @group, or * for all others");
    access_.declare(flags, Role::None);
    flags.output(format_, "a table");
  }

  int run(Session& session) override {
    const bool changes = action_ == "grant" || action_ == "revoke";
    if (changes == name_.empty()) throw UsageError("grant and revoke take a name, and the others take none");
    if (changes) {
      session.call([&](Client& client) {
        action_ == "grant" ? client.grant(access_.access(name_, session)) : client.revoke_grant(name_);
      });
      std::cout << "user/" << printable(name_) << (action_ == "grant" ? " granted\n" : " revoked\n");
      return 0;
    }
    const auto all = action_ == "list" ? session.reader().grants() : std::vector{session.reader().whoami()};
    std::vector<Row> rows{access_heading};
    std::ranges::transform(all, std::back_inserter(rows), access_row);
    format_.empty() ? print_table(rows)
                    : print_document(action_ == "list" ? to_tree(all) : to_tree(all.front()), format_);
    return 0;
  }

 private:
  std::string action_;
  std::string name_;
  AccessFlags access_;
  std::string format_;
};

}  // namespace

CommandPtr make_token() { return std::make_unique<TokenCommand>(); }
CommandPtr make_user() { return std::make_unique<UserCommand>(); }

}  // namespace berth::tools
