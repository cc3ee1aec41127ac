// SPDX-License-Identifier: Apache-2.0
#include "testing/simulation/requests.h"

#include <array>
#include <utility>

#include "base/strings.h"
#include "keelson/apiserver/middleware.h"
#include "keelson/meta/errors.h"
#include "testing/simulation/life.h"
#include "testing/watch_faults.h"

namespace keelson::testing::simulation {
namespace {

bool IsUpkeep(const Access& access) {
  return access.resource.resource == "leases" || access.resource.resource == "events";
}

Crossing CrossingOf(const http::Request& request, const Access& access) {
  if (!access.is_resource()) return {.target = "discovery", .text = access.path, .weight = 0.1};
  std::string resource = access.resource.resource;
  if (!access.subresource.empty()) Append(resource, "/", access.subresource);
  const std::string object =
      access.name.empty() ? "" : Cat(" ", ObjectKey{access.namespace_, access.name}.ToString());
  const bool writes = request.method != "GET";
  // Faults are for where a controller's own logic is.
  const bool is_logic = !IsUpkeep(access) && access.verb != "watch";
  const double weight = !is_logic ? 0.04 : writes ? 1 : 0.6;
  return {Cat(access.verb, ".", resource), Cat("`", access.verb, " ", resource, object, "`"),
          writes, weight};
}

std::string OutcomeOf(const Access& access, bool writes, int status) {
  if (status == 404) return "not found";
  if (status == 409) return access.verb == "create" ? "already exists" : "conflict";
  if (status >= 300) return Cat("refused with ", status);
  return writes ? "no change" : "";
}

class Front : public http::Handler {
 public:
  Front(Stage& stage, std::shared_ptr<http::Handler> server)
      : stage_(stage), door_(stage.door), server_(std::move(server)) {}

  http::Response Handle(const Context& ctx, http::Request request) final {
    if (std::optional<http::Response> refusal = door_->Refusal(request)) return *std::move(refusal);
    if (Scheduler::role().backstage > 0) return server_->Handle(ctx, std::move(request));
    const Scheduler::Turn turn(stage_.scheduler);
    return Pass(ctx, std::move(request));
  }

  http::Response Refuse(const http::Request& request, int status, std::string_view why) final {
    return server_->Refuse(request, status, why);
  }

 protected:
  virtual http::Response Pass(const Context& ctx, http::Request request) = 0;

  http::Response Serve(const Context& ctx, http::Request request) const {
    const Scheduler::Turn turn(stage_.scheduler);
    const Scheduler::Backstage serving;
    return server_->Handle(ctx, std::move(request));
  }

  Stage& stage() const { return stage_; }

 private:
  Stage& stage_;
  const std::shared_ptr<Door> door_;
  const std::shared_ptr<http::Handler> server_;
};

class LifeFront final : public Front {
 public:
  LifeFront(Stage& stage, Life& life, std::shared_ptr<http::Handler> server)
      : Front(stage, std::move(server)), life_(life) {}

 private:
  http::Response Pass(const Context& ctx, http::Request request) override {
    const absl::StatusOr<Access> access = AccessOf(request);
    if (!access.ok() || !life_.IsActing()) return Serve(ctx, std::move(request));
    const Crossing crossing = CrossingOf(request, *access);
    const Life::Fate fate = life_.Before(crossing);
    if (fate == Life::Fate::kCut) return Crashed(request);
    if (fate == Life::Fate::kRefused) return StatusReply(request, SomeError());

    Role& role = Scheduler::role();
    if (role.view != 0 && access->verb == "list") {
      Append(request.target, request.target.find('?') == std::string::npos ? "?" : "&",
             "resourceVersionMatch=Exact&resourceVersion=", std::exchange(role.view, 0));
    }
    role.target = crossing.target;
    role.target_name = access->name;
    role.stored = false;
    const http::Request line{.headers = request.headers};
    http::Response response =
        Serve(fate == Life::Fate::kInFlight ? Context() : ctx, std::move(request));
    role.target.clear();
    if (!role.stored) Tell(*access, crossing, response);
    if (life_.After(crossing)) return response;
    return life_.dead() ? Crashed(line) : http::Response{.stream = BrokenStream()};
  }

  void Tell(const Access& access, const Crossing& crossing, const http::Response& response) const {
    const std::string outcome = OutcomeOf(access, crossing.writes, response.status);
    const bool got = access.verb == "get" && access.is_resource() && outcome.empty();
    stage().Tell({.sort = Step::kRequest,
                  .text = Cat("sends ", crossing.text, outcome.empty() ? "" : ": ", outcome),
                  .reply = got ? response.body : "",
                  .routine = IsUpkeep(access) || Scheduler::role().worker.empty() ||
                             access.verb == "watch" || !access.is_resource()});
  }

  // An answer that no client asks again after.
  static http::Response Crashed(const http::Request& request) {
    return StatusReply(request, InternalError("the program has crashed"));
  }

  absl::Status SomeError() const {
    constexpr std::array kReasons = {Reason::kInternalError, Reason::kServiceUnavailable,
                                     Reason::kTimeout};
    return MakeError(kReasons.at(stage().scheduler.Random() % kReasons.size()),
                     "the simulation injected this error");
  }

  Life& life_;
};

class EnvFront final : public Front {
 public:
  EnvFront(Stage& stage, AroundRequest around, std::shared_ptr<http::Handler> server)
      : Front(stage, std::move(server)), around_(std::move(around)) {}

 private:
  http::Response Pass(const Context& ctx, http::Request request) override {
    const Role& role = Scheduler::role();
    if (!role.is_scenario) {
      if (role.life == nullptr || role.life->is_set_up()) stage().scheduler.Yield();
      return Serve(ctx, std::move(request));
    }
    http::Response response;
    around_(ctx, request.method != "GET", [&] { response = Serve(ctx, std::move(request)); });
    return response;
  }

  const AroundRequest around_;
};

}  // namespace

std::shared_ptr<http::Handler> FrontOfLife(Stage& stage, Life& life,
                                           std::shared_ptr<http::Handler> server) {
  return std::make_shared<LifeFront>(stage, life, std::move(server));
}

std::shared_ptr<http::Handler> FrontOfEnv(Stage& stage, AroundRequest around,
                                          std::shared_ptr<http::Handler> server) {
  return std::make_shared<EnvFront>(stage, std::move(around), std::move(server));
}

}  // namespace keelson::testing::simulation
