// SPDX-License-Identifier: Apache-2.0
#include "keelson/client/object_api.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "base/retry_pauses.h"
#include "base/strings.h"
#include "client/bodies.h"
#include "client/conflicts.h"
#include "client/dialect.h"
#include "client/exchange.h"
#include "client/object_watch.h"
#include "client/page_trail.h"
#include "client/unreadable.h"
#include "keelson/api/scheme.h"
#include "keelson/base/json.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/errors.h"
#include "keelson/runtime/diff.h"

namespace keelson {
namespace {

constexpr std::string_view kAcceptProtobuf =
    "application/vnd.kubernetes.protobuf, application/json";

// A cluster serves any other message type as a custom resource, which has no protobuf form.
Format WireFormatOf(const Kind& kind) {
  if (kind.prototype == nullptr) return Format::kJson;
  const Kind* builtin = BuiltinScheme().Find(kind.gvk);
  return builtin != nullptr && builtin->prototype == kind.prototype ? Format::kProtobuf
                                                                    : Format::kJson;
}

// If `kind` is metadata-only. `as` is the kind to answer with; whole objects are not accepted.
void AskForMetadata(RequestBuilder& request, const Kind& kind, std::string_view as) {
  if (!IsMetadataOnly(kind)) return;
  const std::string parameters = Cat(";as=", as, ";g=meta.k8s.io;v=v1");
  std::string accept = Cat(MediaType(Format::kJson), parameters);
  if (kind.prototype != nullptr) {
    accept = Cat(MediaType(Format::kProtobuf), parameters, ",", accept);
  }
  request.Header("Accept", accept);
}

absl::Status CheckIsOfKind(const Object& object, const Kind& kind) {
  if (object.empty()) return absl::InvalidArgumentError("the object is empty");
  if (IsMetadataOnly(kind) || object.TryAs<PartialObjectMetadata>() != nullptr) {
    return absl::InvalidArgumentError(Cat("to create, update or apply only the metadata of a ",
                                          kind.gvk.kind,
                                          " would erase its content: use Patch or Modify"));
  }
  if (object.gvk().kind.empty() || object.gvk() == kind.gvk) return absl::OkStatus();
  // One message may serve several versions.
  if (object.message() != nullptr && kind.prototype != nullptr &&
      object.message()->GetDescriptor() == kind.prototype->GetDescriptor()) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(
      Cat("the object is a ", object.gvk().ToString(), ", not a ", kind.gvk.ToString()));
}

void AddWriteOptions(RequestBuilder& request, const Client& client, const WriteOptions& options) {
  const std::string_view agent = client.options().user_agent;
  const std::string_view manager =
      options.manager.empty() ? agent.substr(0, agent.find_first_of(" /")) : options.manager;
  if (!manager.empty()) request.Param("fieldManager", manager);
  if (options.dry_run) request.Param("dryRun", "All");
  if (options.strict) request.Param("fieldValidation", "Strict");
}

ObjectKey KeyFor(const ObjectApi& api, const Object& object) {
  return client_internal::IdentityOf(api, object).key;
}

// Without the version that was read, an update would overwrite whatever was written meanwhile.
absl::Status KeepIdentity(const ObjectApi& api, const Object& current, Object& edited) {
  const client_internal::Identity read = client_internal::IdentityOf(api, current);
  client_internal::SetResourceVersion(api, read.resource_version, edited);
  const client_internal::Identity now = client_internal::IdentityOf(api, edited);
  if (now.key.name == read.key.name && now.resource_version == read.resource_version) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(
      Cat("an edit may not ",
          now.key.name == read.key.name ? "change the resourceVersion of " : "rename ",
          Quote(read.key.name)));
}

// An update of what has no content would erase that, so the change goes as a patch.
absl::StatusOr<Object> WriteEdited(const Context& ctx, const ObjectApi& api, const Object& current,
                                   const Object& edited, const WriteOptions& options,
                                   std::string_view subresource) {
  if (!IsMetadataOnly(api.kind())) {
    KEELSON_ASSIGN_OR_RETURN(Updated<Object> updated,
                             api.Update(ctx, edited, options, subresource));
    return std::move(updated.object);
  }
  Value patch = MakeMergePatch(ToValue(current), ToValue(edited));
  patch.Ensure("metadata").Ensure("resourceVersion") = current.metadata().resource_version();
  return api.Patch(ctx, current.metadata().name(), PatchType::kMerge, patch, options, subresource);
}

std::size_t MaxBytesFor(const ObjectApi& api) { return api.client().options().max_response_bytes; }

absl::StatusOr<Object> FetchObject(const Context& ctx, const RequestBuilder& request,
                                   const ObjectApi& api) {
  KEELSON_ASSIGN_OR_RETURN(const ApiReply reply, request.Do(ctx));
  return client_internal::ReadObject(api, reply.body);
}

// `bytes` counts the pages of one list.
absl::StatusOr<ObjectList<Object>> FetchPage(const Context& ctx, RequestBuilder request,
                                             const ObjectApi& api, const ListOptions& options,
                                             std::size_t& bytes) {
  request.Labels(options.labels).Fields(options.fields);
  if (options.page_size > 0) request.Param("limit", Cat(options.page_size));
  if (!options.continue_token.empty()) {
    request.Param("continue", options.continue_token);
  } else if (!options.resource_version.empty()) {
    // With a limit and no rule, a version would mean that very one.
    request.Param("resourceVersion", options.resource_version)
        .Param("resourceVersionMatch", "NotOlderThan");
  }
  KEELSON_ASSIGN_OR_RETURN(const ApiReply reply, request.Do(ctx));
  bytes += reply.body.size();
  if (bytes > MaxBytesFor(api)) {
    return client_internal::OversizedReply(
        Cat("the pages of the list are together longer than the limit of ", MaxBytesFor(api),
            " bytes"));
  }
  return client_internal::ReadListOf(api, reply.body, options.on_unreadable);
}

absl::StatusOr<ObjectList<Object>> ListAllPages(const Context& ctx, const RequestBuilder& request,
                                                const ObjectApi& api, ListOptions options) {
  client_internal::PageTrail trail;
  std::size_t bytes = 0;
  KEELSON_ASSIGN_OR_RETURN(ObjectList<Object> list, FetchPage(ctx, request, api, options, bytes));
  while (!list.continue_token.empty()) {
    KEELSON_RETURN_IF_ERROR(trail.Follow(list.continue_token));
    options.continue_token = std::move(list.continue_token);
    KEELSON_ASSIGN_OR_RETURN(ObjectList<Object> page, FetchPage(ctx, request, api, options, bytes));
    std::ranges::move(page.items, std::back_inserter(list.items));
    list.continue_token = std::move(page.continue_token);
  }
  return list;
}

}  // namespace

ObjectApi::ObjectApi(Client client, Kind kind, std::string namespace_name)
    : client_(std::move(client)),
      kind_(std::make_shared<const Kind>(std::move(kind))),
      namespace_(std::move(namespace_name)),
      format_(WireFormatOf(*kind_)) {}

ObjectApi ObjectApi::In(std::string namespace_name) const {
  ObjectApi api = *this;
  api.namespace_ = std::move(namespace_name);
  return api;
}

absl::StatusOr<Object> ObjectApi::Get(const Context& ctx, std::string_view name) const {
  return FetchObject(ctx, Item("GET", name), *this);
}

absl::StatusOr<ObjectList<Object>> ObjectApi::List(const Context& ctx,
                                                   const ListOptions& options) const {
  const RequestBuilder request = Collection("GET");
  absl::StatusOr<ObjectList<Object>> list = ListAllPages(ctx, request, *this, options);
  if (!IsExpired(list.status()) || !options.continue_token.empty()) return list;
  ListOptions again = options;
  again.resource_version.clear();
  list = ListAllPages(ctx, request, *this, again);
  if (!IsExpired(list.status())) return list;
  // History is going faster than pages come, and a single request cannot expire.
  again.page_size = 0;
  return ListAllPages(ctx, request, *this, again);
}

absl::StatusOr<ObjectList<Object>> ObjectApi::ListPage(const Context& ctx,
                                                       const ListOptions& options) const {
  std::size_t bytes = 0;
  return FetchPage(ctx, Collection("GET"), *this, options, bytes);
}

absl::Status ObjectApi::ForEachPage(
    const Context& ctx, ListOptions options,
    absl::FunctionRef<absl::Status(ObjectList<Object>)> visit) const {
  for (client_internal::PageTrail trail;;) {
    KEELSON_ASSIGN_OR_RETURN(ObjectList<Object> page, ListPage(ctx, options));
    options.continue_token = page.continue_token;
    KEELSON_RETURN_IF_ERROR(visit(std::move(page)));
    if (options.continue_token.empty()) return absl::OkStatus();
    KEELSON_RETURN_IF_ERROR(trail.Follow(options.continue_token));
  }
}

absl::StatusOr<ObjectWatch> ObjectApi::Watch(const Context& ctx,
                                             const WatchOptions& options) const {
  RequestBuilder request = Collection("GET");
  AskForMetadata(request, *kind_, "PartialObjectMetadata");
  request.Param("watch", "true").Labels(options.labels).Fields(options.fields);
  if (!options.resource_version.empty()) request.Param("resourceVersion", options.resource_version);
  if (options.bookmarks || options.initial_events) request.Param("allowWatchBookmarks", "true");
  if (options.initial_events) {
    request.Param("sendInitialEvents", "true").Param("resourceVersionMatch", "NotOlderThan");
  }
  absl::Duration patience = absl::InfiniteDuration();
  if (options.timeout != absl::InfiniteDuration()) {
    const absl::Duration asked =
        std::max(absl::Ceil(options.timeout, absl::Seconds(1)), absl::Seconds(1));
    request.Param("timeoutSeconds", Cat(absl::ToInt64Seconds(asked)));
    patience = asked + std::clamp(asked / 10, absl::Seconds(1), absl::Seconds(30));
  }
  KEELSON_ASSIGN_OR_RETURN(std::unique_ptr<http::Reply> reply, request.Open(ctx));
  const bool protobuf =
      reply->headers().Get("Content-Type").starts_with(MediaType(Format::kProtobuf));
  return ObjectWatch(std::make_unique<ObjectWatch::State>(ObjectWatch::State{
      .api = *this,
      .reply = std::move(reply),
      .decoder = EventDecoder(protobuf ? Format::kProtobuf : Format::kJson, MaxBytesFor(*this)),
      .overdue = Context().WithTimeout(patience).deadline(),
      .on_unreadable = options.on_unreadable,
      .listing = options.initial_events}));
}

absl::StatusOr<Object> ObjectApi::Create(const Context& ctx, const Object& object,
                                         const WriteOptions& options) const {
  RequestBuilder request = Collection("POST", KeyFor(*this, object).namespace_);
  AddWriteOptions(request, client_, options);
  KEELSON_RETURN_IF_ERROR(SetBody(request, object));
  KEELSON_ASSIGN_OR_RETURN(const ApiReply reply, request.Do(ctx));
  // A kind that is not stored, such as Binding, is answered with a Status.
  if (const std::optional<meta::v1::Status> status =
          client_internal::ReadStatus(*this, reply.body)) {
    KEELSON_RETURN_IF_ERROR(FromApiStatus(*status));
    return object;
  }
  return client_internal::ReadObject(*this, reply.body);
}

absl::StatusOr<Updated<Object>> ObjectApi::Update(const Context& ctx, const Object& object,
                                                  const WriteOptions& options,
                                                  std::string_view subresource) const {
  const ObjectKey key = KeyFor(*this, object);
  RequestBuilder request = Item("PUT", key.name, subresource, key.namespace_);
  AddWriteOptions(request, client_, options);
  KEELSON_RETURN_IF_ERROR(SetBody(request, object));
  KEELSON_ASSIGN_OR_RETURN(const ApiReply reply, request.Do(ctx));
  KEELSON_ASSIGN_OR_RETURN(Object stored, client_internal::ReadObject(*this, reply.body));
  return Updated<Object>{std::move(stored), reply.status == 201};
}

absl::StatusOr<Object> ObjectApi::Modify(const Context& ctx, std::string_view name,
                                         const std::function<absl::Status(Object&)>& edit,
                                         const WriteOptions& options,
                                         std::string_view subresource) const {
  RetryPauses pauses(client_internal::kConflictBackoff);
  for (int attempt = 0;; ++attempt) {
    KEELSON_ASSIGN_OR_RETURN(Object current, Get(ctx, name));
    Object edited = current;
    KEELSON_RETURN_IF_ERROR(edit(edited));
    KEELSON_RETURN_IF_ERROR(KeepIdentity(*this, current, edited));
    if (Equal(current, edited)) return current;
    absl::StatusOr<Object> written = WriteEdited(ctx, *this, current, edited, options, subresource);
    if (!IsConflict(written.status()) || attempt + 1 == client_internal::kMaxConflictAttempts)
      return written;
    KEELSON_RETURN_IF_ERROR(pauses.Sleep(ctx));
  }
}

absl::StatusOr<Object> ObjectApi::Patch(const Context& ctx, std::string_view name, PatchType type,
                                        const Value& patch, const WriteOptions& options,
                                        std::string_view subresource) const {
  RequestBuilder request = Item("PATCH", name, subresource);
  AddWriteOptions(request, client_, options);
  return FetchObject(ctx, request.Body(ToJson(patch), MediaType(type)), *this);
}

absl::StatusOr<Object> ObjectApi::Apply(const Context& ctx, const Object& object,
                                        const ApplyOptions& options,
                                        std::string_view subresource) const {
  KEELSON_RETURN_IF_ERROR(CheckIsOfKind(object, *kind_));
  const std::string& uid = object.metadata().uid();
  if (subresource.empty() || uid.empty() || !options.resource_version.empty()) {
    return SendApply(ctx, object, options, subresource);
  }
  // kube-apiserver takes no notice of a uid that is applied to a custom object's status, so the
  // write is held to a version that is known to have it.
  const ObjectKey key = KeyFor(*this, object);
  ApplyOptions pinned = options;
  absl::StatusOr<Object> applied;
  for (int attempt = 0; attempt < client_internal::kMaxConflictAttempts; ++attempt) {
    KEELSON_ASSIGN_OR_RETURN(const Object current,
                             FetchObject(ctx, Item("GET", key.name, {}, key.namespace_), *this));
    if (current.metadata().uid() != uid) {
      return ConflictError(kind_->group_resource(), key.name,
                           Cat("its uid is ", current.metadata().uid(), ", not ", uid));
    }
    // Then the conflict was over a field.
    if (attempt > 0 && current.metadata().resource_version() == pinned.resource_version) break;
    pinned.resource_version = current.metadata().resource_version();
    applied = SendApply(ctx, object, pinned, subresource);
    if (!IsConflict(applied.status())) break;
  }
  return applied;
}

absl::StatusOr<Object> ObjectApi::SendApply(const Context& ctx, const Object& object,
                                            const ApplyOptions& options,
                                            std::string_view subresource) const {
  const ObjectKey key = KeyFor(*this, object);
  RequestBuilder request = Item("PATCH", key.name, subresource, key.namespace_);
  AddWriteOptions(request, client_, {.manager = options.manager, .dry_run = options.dry_run});
  if (options.force) request.Param("force", "true");
  Value fields = client_internal::AppliedFields(object, kind_->gvk);
  if (!options.resource_version.empty()) {
    fields.Ensure("metadata").Ensure("resourceVersion") = options.resource_version;
  }
  return FetchObject(
      ctx, request.Body(client_internal::ApplyBody(fields), MediaType(PatchType::kApply)), *this);
}

absl::StatusOr<std::int32_t> ObjectApi::GetScale(const Context& ctx, std::string_view name) const {
  KEELSON_ASSIGN_OR_RETURN(const ApiReply reply,
                           Item("GET", name, "scale").Header("Accept", "application/json").Do(ctx));
  KEELSON_ASSIGN_OR_RETURN(const Value scale,
                           client_internal::ReadValue(client_.options(), reply.body));
  return static_cast<std::int32_t>(scale["spec"]["replicas"].as_int());
}

absl::Status ObjectApi::Scale(const Context& ctx, std::string_view name,
                              std::int32_t replicas) const {
  RequestBuilder request = Item("PATCH", name, "scale");
  AddWriteOptions(request, client_, {});
  request.Body(Cat(R"({"spec":{"replicas":)", replicas, "}}"), MediaType(PatchType::kMerge));
  return request.Do(ctx).status();
}

absl::Status ObjectApi::Bind(const Context& ctx, std::string_view name, std::string_view node,
                             std::string_view uid) const {
  Value binding = Value::Map{{"apiVersion", "v1"}, {"kind", "Binding"}};
  binding.Ensure("metadata").Ensure("name") = name;
  if (!uid.empty()) binding.Ensure("metadata").Ensure("uid") = uid;
  binding.Ensure("target") = Value::Map{{"kind", "Node"}, {"name", node}};
  return Item("POST", name, "binding").Body(ToJson(binding)).Do(ctx).status();
}

RequestBuilder ObjectApi::Collection(std::string method, std::string_view own_namespace) const {
  RequestBuilder request(client_, std::move(method), kind_->gvk.group_version());
  request.Resource(kind_->plural);
  if (kind_->namespaced) request.Namespace(namespace_.empty() ? own_namespace : namespace_);
  if (format_ == Format::kProtobuf) request.Header("Accept", kAcceptProtobuf);
  AskForMetadata(request, *kind_, "PartialObjectMetadataList");
  return request;
}

RequestBuilder ObjectApi::Item(std::string method, std::string_view name,
                               std::string_view subresource, std::string_view own_namespace) const {
  RequestBuilder request = Collection(std::move(method), own_namespace);
  request.Name(name).SubResource(subresource);
  AskForMetadata(request, *kind_, "PartialObjectMetadata");
  return request;
}

absl::Status ObjectApi::SetBody(RequestBuilder& request, const Object& object) const {
  KEELSON_RETURN_IF_ERROR(CheckIsOfKind(object, *kind_));
  if (object.gvk() != kind_->gvk) {
    Value json = ToValue(object);
    json.Ensure("apiVersion") = kind_->gvk.api_version();
    json.Ensure("kind") = kind_->gvk.kind;
    request.Body(ToJson(json));
    return absl::OkStatus();
  }
  const Format format = object.message() == nullptr ? Format::kJson : format_;
  KEELSON_ASSIGN_OR_RETURN(std::string body, Encode(object, format));
  request.Body(std::move(body), MediaType(format));
  return absl::OkStatus();
}

}  // namespace keelson
