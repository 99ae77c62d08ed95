#include "kube/api/client.hpp"

#include <arpa/inet.h>
#include <curl/curl.h>
#include <fmt/core.h>
#include <simdjson.h>

#include <boost/algorithm/string/replace.hpp>
#include <fstream>

#include "kube/text.hpp"

namespace ecache::kube::api {
namespace {

constexpr std::size_t kMaxReplyBytes = std::size_t{1} << 30U;

bool is_loopback(const std::string& server) {
  const std::size_t start = server.find("//") + 2;
  if (server.find('@') != std::string::npos) return false;
  const std::string host = server.substr(start, server.find_first_of(":/", start) - start);
  in_addr address{};
  return host == "localhost" || server.substr(start).starts_with("[::1]") ||
         (host.starts_with("127.") && inet_pton(AF_INET, host.c_str(), &address) == 1);
}

int count_send(void* reply, char* /*remote*/, char* /*local*/, int /*remote_port*/, int /*local_port*/) {
  ++static_cast<Reply*>(reply)->sends;
  return CURL_PREREQFUNC_OK;
}

// The API server explains itself in a Status object. A proxy may send anything.
std::string complaint(const Reply& reply) {
  simdjson::dom::parser parser;
  std::string_view message;
  if (parser.parse(reply.body)["message"].get(message) != simdjson::SUCCESS) message = reply.body;
  return fmt::format("{} {}", reply.status, message);
}

}  // namespace

struct Client::Transfer {
  Request request;
  Reply reply;
  Clock::time_point heard = Clock::now();
  std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers{nullptr, curl_slist_free_all};
  std::unique_ptr<CURL, void (*)(CURL*)> easy{nullptr, curl_easy_cleanup};

  long status() const {
    long value = 0;
    curl_easy_getinfo(easy.get(), CURLINFO_RESPONSE_CODE, &value);
    return value;
  }

  bool watching() const { return request.line && status() == 200; }
  bool silent() const { return Clock::now() - heard > request.patience + (watching() ? kWatchTime : 0s); }

  static std::size_t receive(const char* bytes, std::size_t /*one*/, std::size_t size, void* self) {
    Transfer& transfer = *static_cast<Transfer*>(self);
    transfer.heard = Clock::now();
    return transfer.reply.body.append(bytes, size).size() <= kMaxReplyBytes ? size : 0;
  }

  // Hands a watch its complete lines. Returns whether it wants more.
  bool pass_lines() {
    std::string& body = reply.body;
    std::size_t start = 0;
    for (std::size_t end = body.find('\n'); end != std::string::npos; end = body.find('\n', start)) {
      if (end > start && !request.line(body.substr(start, end - start))) return false;
      start = end + 1;
    }
    body.erase(0, start);
    return true;
  }
};

Client::Client(Endpoint endpoint) : endpoint_(std::move(endpoint)) {
  std::string& server = endpoint_.server;
  while (server.ends_with('/')) server.pop_back();
  const bool plain = server.starts_with("http://");
  if (!plain && !server.starts_with("https://")) throw InputError("--server must be an https:// or http:// URL");
  loopback_ = is_loopback(server);
  read_token();
  if (!endpoint_.token_file.empty() && token_.empty()) throw InputError(endpoint_.token_file + ": no token to read");
  if (plain && !loopback_ && !token_.empty()) throw InputError("--token-file needs https://, but for loopback");
  if (curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK) multi_ = curl_multi_init();
  if (multi_ == nullptr) throw std::runtime_error("libcurl did not start");
}

Client::~Client() {
  for (const auto& [easy, transfer] : running_) curl_multi_remove_handle(multi_, easy);
  curl_multi_cleanup(multi_);
}

// A file that is missing or empty is taken to be in mid-rotation, and the last token stands.
void Client::read_token() {
  if (std::string word; !endpoint_.token_file.empty() && std::ifstream(endpoint_.token_file) >> word) token_ = word;
}

void Client::send(Request request) {
  const auto transfer = std::make_shared<Transfer>();
  read_token();
  curl_slist* headers = nullptr;
  const auto header = [&](const std::string& line) { headers = curl_slist_append(headers, line.c_str()); };
  header("Accept: application/json");
  if (!token_.empty()) header("Authorization: Bearer " + token_);
  const bool patch = std::string_view(request.method) == "PATCH";
  header(patch ? "Content-Type: application/strategic-merge-patch+json" : "Content-Type: application/json");
  transfer->headers.reset(headers);
  transfer->easy.reset(curl_easy_init());

  // libcurl's defaults verify the certificate and its name, and follow no redirect. It reads the proxy variables.
  const auto set = [&](CURLoption option, auto value) {
    const CURLcode result = curl_easy_setopt(transfer->easy.get(), option, value);
    if (result != CURLE_OK) throw std::runtime_error(fmt::format("libcurl: {}", curl_easy_strerror(result)));
  };
  set(CURLOPT_URL, (endpoint_.server + request.path).c_str());
  set(CURLOPT_CUSTOMREQUEST, request.method);
  if (!request.body.empty()) set(CURLOPT_COPYPOSTFIELDS, request.body.c_str());
  set(CURLOPT_HTTPHEADER, headers);
  set(CURLOPT_USERAGENT, "ecache");
  if (!endpoint_.ca_file.empty()) {
    set(CURLOPT_CAINFO, endpoint_.ca_file.c_str());
    set(CURLOPT_CAPATH, static_cast<const char*>(nullptr));
  }
  if (loopback_) set(CURLOPT_PROXY, "");
  set(CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});  // A connection each, so one that dies takes no others along.
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_CONNECTTIMEOUT, 10L);
  set(CURLOPT_WRITEFUNCTION, &Transfer::receive);
  set(CURLOPT_WRITEDATA, transfer.get());
  set(CURLOPT_PREREQFUNCTION, &count_send);
  set(CURLOPT_PREREQDATA, &transfer->reply);
  transfer->request = std::move(request);
  curl_multi_add_handle(multi_, transfer->easy.get());
  running_.emplace(transfer->easy.get(), transfer);
}

void Client::finish(const TransferPtr& transfer, int result) {
  Reply& reply = transfer->reply;
  reply.status = result == CURLE_OK ? transfer->status() : 0;
  reply.cut = result != CURLE_OK && result != CURLE_OPERATION_TIMEDOUT && transfer->status() == 200;
  curl_off_t retry_after = 0;
  curl_easy_getinfo(transfer->easy.get(), CURLINFO_RETRY_AFTER, &retry_after);
  curl_multi_remove_handle(multi_, transfer->easy.get());
  running_.erase(transfer->easy.get());
  transfer->easy.reset();

  const std::chrono::seconds pause(std::clamp<curl_off_t>(retry_after, reply.status == 429 ? 1 : 0, 600));
  if (!reply.ok()) {
    reply.why = reply.status == 0 ? curl_easy_strerror(static_cast<CURLcode>(result)) : complaint(reply);
    if (!token_.empty()) boost::replace_all(reply.why, token_, "(token)");  // Should the server repeat it.
    reply.why.resize(std::min<std::size_t>(reply.why.find_last_not_of('\n') + 1, 500));
  }
  after(reply.ok() ? 0s : pause, [transfer] { transfer->request.done(transfer->reply); });
}

bool Client::turn(int stop) {
  Clock::duration wait = 1s;  // At most, so that silence is noticed.
  if (!timers_.empty()) wait = std::clamp<Clock::duration>(timers_.begin()->first - Clock::now(), 0s, wait);
  const auto millis = static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(wait).count());
  curl_waitfd stopped{stop, CURL_WAIT_POLLIN, 0};
  if (curl_multi_poll(multi_, &stopped, 1, millis, nullptr) != CURLM_OK) {
    throw std::runtime_error("libcurl cannot wait for its connections");
  }
  if (stopped.revents != 0) return false;

  int count = 0;
  curl_multi_perform(multi_, &count);
  std::map<TransferPtr, int> finished;
  for (const auto& [easy, transfer] : running_) {
    if (transfer->silent()) finished[transfer] = CURLE_OPERATION_TIMEDOUT;
    if (transfer->watching() && !transfer->pass_lines()) finished[transfer] = CURLE_OK;
  }
  while (const CURLMsg* message = curl_multi_info_read(multi_, &count)) {
    finished[running_.at(message->easy_handle)] = message->data.result;
  }
  for (const auto& [transfer, result] : finished) finish(transfer, result);
  const Clock::time_point now = Clock::now();
  while (!timers_.empty() && timers_.begin()->first <= now) timers_.extract(timers_.begin()).mapped()();
  return true;
}

void Client::wake() { curl_multi_wakeup(multi_); }

}  // namespace ecache::kube::api
