// SPDX-License-Identifier: Apache-2.0
#include "keelson/testing/program.h"

#include <condition_variable>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "base/strings.h"
#include "keelson/base/json.h"
#include "keelson/client/api.h"
#include "keelson/client/manifest.h"
#include "keelson/controller/webhook_configuration.h"
#include "testing/program_state.h"

namespace keelson::testing {
namespace {

class KillableTransport final : public http::Transport {
 public:
  KillableTransport(std::shared_ptr<http::Transport> next,
                    std::shared_ptr<std::atomic<bool>> killed)
      : next_(std::move(next)), killed_(std::move(killed)) {}

  absl::StatusOr<std::unique_ptr<http::Reply>> Send(const Context& ctx,
                                                    http::Request request) override {
    if (*killed_) return absl::CancelledError("the test has killed this program");
    return next_->Send(ctx, std::move(request));
  }

 private:
  const std::shared_ptr<http::Transport> next_;
  const std::shared_ptr<std::atomic<bool>> killed_;
};

std::string HomeOf(const User& user) {
  constexpr std::string_view kPrefix = "system:serviceaccount:";
  if (!user.name.starts_with(kPrefix)) return "default";
  return user.name.substr(kPrefix.size(), user.name.find(':', kPrefix.size()) - kPrefix.size());
}

// OK if there is no such CRD, or it has one version.
absl::Status SendConversionsTo(const Client& client, const Kind& kind, const ObjectKey& service) {
  const Api<Unstructured> definitions(
      client, {.gvk = {"apiextensions.k8s.io", "v1", "CustomResourceDefinition"},
               .plural = "customresourcedefinitions",
               .namespaced = false});
  const absl::Status edited =
      definitions
          .Modify(Context(), kind.group_resource().ToString(),
                  [&](Unstructured& crd) {
                    if (crd["spec"]["versions"].as_array().size() < 2) return absl::OkStatus();
                    const Value place = Value::Map{{"namespace", service.namespace_},
                                                   {"name", service.name},
                                                   {"path", "/convert"}};
                    crd.mutable_content().Ensure("spec").Ensure("conversion") = Value::Map{
                        {"strategy", "Webhook"},
                        {"webhook", Value::Map{{"clientConfig", Value::Map{{"service", place}}},
                                               {"conversionReviewVersions", Value::Array{"v1"}}}}};
                    return absl::OkStatus();
                  })
          .status();
  return IsNotFound(edited) ? absl::OkStatus() : edited;
}

}  // namespace

// Stands where a program's port would. Its hooks may use the Manager, so none outlasts Close.
class WebhookGate final : public http::Handler {
 public:
  explicit WebhookGate(std::shared_ptr<http::Handler> next) : next_(std::move(next)) {}

  http::Response Handle(const Context& ctx, http::Request request) override {
    std::unique_lock lock(mutex_);
    if (closed_.stop_requested()) return Refuse(request, 503, "its program is not running");
    ++calls_;
    lock.unlock();
    const absl::Cleanup leave = [&] {
      lock.lock();
      --calls_;
      left_.notify_all();
    };
    return next_->Handle(ctx.WithStop(closed_.get_token()), std::move(request));
  }

  void Close() {
    closed_.request_stop();
    std::unique_lock lock(mutex_);
    Context().Wait(lock, left_, [this] { return calls_ == 0; }).IgnoreError();
    lock.unlock();
    next_.reset();  // It may hold a client of the server that holds this.
  }

 private:
  std::shared_ptr<http::Handler> next_;
  std::stop_source closed_;
  std::mutex mutex_;
  std::condition_variable_any left_;
  int calls_ = 0;
};

ProgramState::ProgramState(ProgramHost host, Program::SetUp set_up, ProgramOptions options)
    : host_(std::move(host)),
      set_up_(std::move(set_up)),
      options_(std::move(options)),
      service_(options_.webhook_service.value_or(ObjectKey{"keelson-testing", host_.name})) {}

ProgramState::~ProgramState() { End(/*kill=*/false).IgnoreError(); }

void ProgramState::SetUp() {
  manager_.reset();
  gate_.reset();
  webhooks_.clear();
  killed_ = std::make_shared<std::atomic<bool>>(false);
  ManagerOptions options = options_.manager;
  options.monitoring_address.clear();
  options.host_webhook = std::bind_front(&ProgramState::Host, this);
  manager_.emplace(NewClient(), std::move(options));
  running_ = true;
  if (set_up_) set_up_(*manager_);
}

void ProgramState::Start() {
  SetUp();
  manager_->Start();
}

absl::Status ProgramState::End(bool kill) {
  if (!manager_) return absl::OkStatus();
  running_ = false;
  if (kill) *killed_ = true;
  absl::Status ended = manager_->Stop();
  if (gate_ != nullptr) gate_->Close();
  return ended;
}

Client ProgramState::NewClient() const {
  ClientOptions options = host_.own.options();
  options.default_namespace = HomeOf(options_.user);
  options.logger = Logger(
      [killed = killed_, logger = options.logger](const LogRecord& record) {
        if (!*killed) logger.Log(record);
      },
      LogLevel::kDebug);
  return Client(std::make_shared<KillableTransport>(host_.transport, killed_), std::move(options));
}

absl::Status ProgramState::Host(const ObjectWebhook& webhook,
                                const std::shared_ptr<WebhookHandler>& handler) {
  if (host_.services == nullptr) {
    return absl::FailedPreconditionError("the Env was given a service resolver of another sort");
  }
  const std::lock_guard lock(mutex_);
  if (gate_ == nullptr) {
    gate_ = std::make_shared<WebhookGate>(handler);
    host_.services->Map(service_, gate_);
  }
  return options_.webhook_service ? absl::OkStatus() : Configure(webhook);
}

absl::Status ProgramState::Configure(const ObjectWebhook& webhook) {
  webhooks_.push_back(webhook);
  KEELSON_ASSIGN_OR_RETURN(const std::vector<Unstructured> configurations,
                           MakeWebhookConfigurations(host_.name, webhooks_, {.service = service_}));
  for (const Unstructured& configuration : configurations) {
    KEELSON_RETURN_IF_ERROR(
        ApplyManifest(Context(), host_.own, ToJson(ToValue(configuration))).status());
  }
  if (VersionsOf(webhook.kind, webhook.versions).empty()) return absl::OkStatus();
  return SendConversionsTo(host_.own, webhook.kind, service_);
}

Program::Program(std::unique_ptr<ProgramState> state) : state_(std::move(state)) {}

Program::~Program() = default;

Manager& Program::manager() const { return state_->manager(); }

void Program::Kill() { state_->End(/*kill=*/true).IgnoreError(); }

absl::Status Program::Stop() { return state_->End(/*kill=*/false); }

void Program::Restart() {
  Kill();
  state_->Start();
}

}  // namespace keelson::testing
