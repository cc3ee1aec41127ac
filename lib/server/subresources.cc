// SPDX-License-Identifier: Apache-2.0
#include "server/subresources.h"

#include <deque>
#include <utility>

#include "absl/strings/ascii.h"
#include "base/strings.h"
#include "keelson/http/sized_stream.h"
#include "keelson/http/syntax.h"
#include "keelson/http/websocket.h"
#include "keelson/meta/errors.h"

namespace keelson {
namespace {

absl::StatusOr<std::shared_ptr<const Object>> ReadTarget(const SubresourceParent& parent,
                                                         const rest::Call& call) {
  KEELSON_ASSIGN_OR_RETURN(const SharedObject found, parent.getter->Get(call, {}));
  return found.object();
}

class ActionService final : public rest::Creator {
 public:
  ActionService(SubresourceParent parent, Kind body, Kind reply, internal::UntypedAction run)
      : parent_(std::move(parent)),
        body_(std::move(body)),
        reply_(std::move(reply)),
        run_(std::move(run)) {}

  const Kind& kind() const override { return body_; }

  absl::StatusOr<SharedObject> Create(const rest::Call& call, Object body,
                                      const rest::CreateOptions& options) override {
    KEELSON_ASSIGN_OR_RETURN(const auto target, ReadTarget(parent_, call));
    if (options.dry_run)
      return SharedObject(reply_.gvk == body_.gvk ? std::move(body) : reply_.New());
    KEELSON_ASSIGN_OR_RETURN(Object reply, run_({parent_, call, *target}, body));
    return SharedObject(std::move(reply));
  }

 private:
  const SubresourceParent parent_;
  const Kind body_;
  const Kind reply_;
  const internal::UntypedAction run_;
};

// So that a stop does not pass off a part of the text for the whole.
class WorkersText final : public http::SizedStream {
 public:
  explicit WorkersText(http::StreamWork work) : worker_(http::MakeWorkerStream(std::move(work))) {}

  std::optional<std::uint64_t> body_size() const override { return std::nullopt; }
  void Start(std::function<void()> wake) override { worker_->Start(std::move(wake)); }
  Next Read(const Context& ctx, std::string& out) override { return worker_->Read(ctx, out); }

 private:
  const std::unique_ptr<http::Stream> worker_;
};

// Stands where a Connector has another server, for one request.
class StreamBackend final : public http::Handler {
 public:
  StreamBackend(std::string protocol, http::StreamWork work)
      : protocol_(std::move(protocol)), work_(std::move(work)) {}

  http::Response Handle(const Context& /*ctx*/, http::Request request) override {
    if (protocol_.empty()) return {.stream = std::make_unique<WorkersText>(std::move(work_))};
    if (http::EqualsIgnoringCase(protocol_, "websocket")) {
      return http::websocket::Accept(request, /*protocol=*/"",
                                     http::MakeWorkerStream(http::OverWebSocket(std::move(work_))));
    }
    return {.status = 101,
            .headers = {{"Upgrade", protocol_}},
            .stream = http::MakeWorkerStream(std::move(work_))};
  }

 private:
  const std::string protocol_;
  http::StreamWork work_;
};

struct StreamForm {
  std::string options_kind;
  std::string protocol;
  std::deque<std::string> names;  // Which `parameters` point into.
  std::vector<rest::ConnectParameter> parameters;
  internal::UntypedOpener open;
};

class StreamService final : public rest::Connector {
 public:
  StreamService(SubresourceParent parent, std::shared_ptr<const StreamForm> form)
      : parent_(std::move(parent)), form_(std::move(form)) {}

  const Kind& kind() const override { return parent_.kind; }
  std::string_view options_kind() const override { return form_->options_kind; }
  std::span<const rest::ConnectParameter> parameters() const override { return form_->parameters; }
  std::string_view protocol() const override { return form_->protocol; }
  bool needs_create() const override { return !form_->protocol.empty(); }

  absl::StatusOr<std::optional<rest::Destination>> Connect(const rest::Call& call,
                                                           const Value& options) override {
    KEELSON_ASSIGN_OR_RETURN(const auto target, ReadTarget(parent_, call));
    const std::shared_ptr<const int> place = places_;
    if (std::cmp_greater(place.use_count() - 1, kMaxOpenStreams)) {
      return TooManyRequestsError(Cat("there are ", kMaxOpenStreams, " such streams already"), 1);
    }
    KEELSON_ASSIGN_OR_RETURN(http::StreamWork work, form_->open({parent_, call, *target}, options));
    const auto holding_place = [place, run = std::move(work)](const Context& ctx,
                                                              http::Duplex& client) {
      return run(ctx, client);
    };
    return rest::Destination{
        .location = {.handler = std::make_shared<StreamBackend>(form_->protocol, holding_place)},
        .target = "/",
        .description = Cat(parent_.kind.singular, " ", Quote(call.name))};
  }

 private:
  const SubresourceParent parent_;
  const std::shared_ptr<const StreamForm> form_;
  const std::shared_ptr<const int> places_ = std::make_shared<int>();  // Each stream has a copy.
};

}  // namespace

absl::Status internal::UntypedTarget::Update(bool status,
                                             absl::FunctionRef<absl::Status(Object&)> edit) const {
  const GroupResource resource = parent.kind.group_resource();
  rest::Updater* const updater = (status ? parent.status_updater : parent.updater).get();
  if (updater == nullptr)
    return MethodNotAllowedError(resource, status ? "update status" : "update");
  const auto mutate = [&](const Object* current) -> absl::StatusOr<Object> {
    if (current == nullptr) return NotFoundError(resource, call.name);
    if (current->metadata().uid() != object.metadata().uid()) {
      return ConflictError(resource, call.name,
                           "it was deleted and made again while the request was under way");
    }
    Object edited = *current;
    KEELSON_RETURN_IF_ERROR(edit(edited));
    parent.scheme.Default(edited);
    return edited;
  };
  const auto admit = [&](const Object* now, const Object* old) {
    return call.admit_update ? call.admit_update(resource, *now, *old, /*dry_run=*/false)
                             : absl::OkStatus();
  };
  return updater->Update(call, mutate, {.check = admit, .patch = true}).status();
}

SubresourceDefinition internal::DefineAction(const Kind& parent, std::string name, const Kind& body,
                                             const Kind& reply, UntypedAction run) {
  return {parent.gvk,
          [body, reply, own = std::move(name),
           action = std::move(run)](const SubresourceParent& whole) -> absl::StatusOr<rest::Route> {
            KEELSON_ASSIGN_OR_RETURN(Scheme scheme,
                                     Scheme::Builder(whole.scheme).Add(body).Add(reply).Build());
            return rest::Route{
                .subresource = own,
                .body = body,
                .service = std::make_shared<ActionService>(whole, body, reply, action),
                .protobuf = !whole.kind.is_json(),
                .scheme = std::move(scheme),
                .body_optional = true};
          }};
}

SubresourceDefinition internal::DefineStream(const Kind& parent, std::string name,
                                             std::string protocol,
                                             const std::vector<rest::ConnectParameter>& parameters,
                                             UntypedOpener open) {
  const auto form = std::make_shared<StreamForm>();
  if (!protocol.empty() && !name.empty()) {
    form->options_kind =
        Cat(parent.gvk.kind, absl::AsciiStrToUpper(name.substr(0, 1)), name.substr(1), "Options");
  }
  form->protocol = std::move(protocol);
  for (const rest::ConnectParameter& parameter : parameters) {
    form->parameters.push_back({form->names.emplace_back(parameter.name), parameter.type});
  }
  form->open = std::move(open);
  return {parent.gvk, [form, own = std::move(name)](const SubresourceParent& whole) {
            return rest::Route{.subresource = own,
                               .service = std::make_shared<StreamService>(whole, form)};
          }};
}

SubresourceParent ParentServedBy(const std::vector<rest::Route>& routes, const Scheme& scheme) {
  SubresourceParent parent{.kind = routes.front().service->kind(), .scheme = scheme};
  for (const rest::Route& route : routes) {
    const auto updater = std::dynamic_pointer_cast<rest::Updater>(route.service);
    if (route.subresource == "status") parent.status_updater = updater;
    if (!route.subresource.empty()) continue;
    parent.getter = std::dynamic_pointer_cast<rest::Getter>(route.service);
    parent.updater = updater;
  }
  return parent;
}

absl::Status AddSubresourceRoutes(const std::vector<SubresourceDefinition>& subresources,
                                  const SubresourceParent& parent,
                                  std::vector<rest::Route>& served) {
  const Kind& kind = parent.kind;
  const std::size_t count = served.size();
  for (const SubresourceDefinition& subresource : subresources) {
    KEELSON_ASSIGN_OR_RETURN(rest::Route route, subresource.make_route(parent));
    if (subresource.parent != kind.gvk || route.subresource.empty() ||
        route.subresource == "proxy") {
      return absl::InvalidArgumentError(Cat(kind.gvk.kind, " cannot have the subresource ",
                                            Quote(route.subresource), " of a ",
                                            subresource.parent.kind));
    }
    for (std::size_t i = 0; i < count; ++i) {
      if (!served[i].subresource.empty()) continue;
      route.resource = served[i].resource;
      route.deprecation_warning = served[i].deprecation_warning;
      served.push_back(route);
    }
  }
  return absl::OkStatus();
}

}  // namespace keelson
