#include "kube/logs.h"

#include "base/encoding.h"
#include "base/files.h"

namespace sok::kube {

void read_log(Api& api, const Json& pod, const LogQuery& query, const Context& context,
              const std::function<void(std::string_view)>& on_line) {
  std::string path =
      fmt::format("{}/log?container={}", pods(text_at(pod, "metadata/namespace")).path(name_of(pod)),
                  percent_encode(query.container));
  if (query.tail_lines) path += fmt::format("&tailLines={}", *query.tail_lines);
  if (query.follow) path += "&follow=true";
  std::string line;
  const auto on_data = [&](std::string_view data) {
    for (auto end = data.find('\n'); end != std::string_view::npos; end = data.find('\n')) {
      on_line(line.append(data.substr(0, end)));
      line.clear();
      data.remove_prefix(end + 1);
    }
    if (line.append(data).size() > kMiB) on_line(std::exchange(line, ""));
  };
  api.call({.path = path, .on_data = on_data, .compressible = true}, context);
  if (!line.empty()) on_line(line);
}

}  // namespace sok::kube
