#include "environment/resolution.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/encoding.h"
#include "base/error.h"
#include "environment/cache.h"
#include "environment/layer.h"

namespace sok::python {
namespace {

constexpr const char* kStandIns = "stand-ins";
// A build tool's template gives a new package about half of this.
constexpr std::int64_t kMostGuessableBytes = 1000;

bool can_be_copied(const Distribution& package, const Installation& notebook, const Target& target) {
  if (!file_exists(package.folder / "RECORD")) return false;
  const auto runs = [&](const std::string& platform) {
    // Conda keeps a package's libraries outside it.
    return platform == "any" || (notebook.usual_build && !package.by_conda && target.runs(platform));
  };
  return package.editable || std::ranges::any_of(package.platforms, runs);
}

std::set<std::string> words_in(std::string text) {
  std::ranges::replace_if(
      text,
      [](char c) {
        return !is_word({&c, 1}, "-");
      },
      ' ');
  const Strings words = split(text, ' ');
  return {words.begin(), words.end()};
}

// Whether one of the specs starts with this name, in any of its spellings.
bool is_named_in(const Strings& specs, const std::string& name) {
  return std::ranges::any_of(specs, [&](const std::string& spec) {
    const std::string text = replace_all(replace_all(lowercase(spec), "_", "-"), ".", "-");
    return text.starts_with(name) && !is_word(text.substr(name.size(), 1), "-");
  });
}

}  // namespace

const Strings& packages_never_sent() {
  static const Strings kNames = {"pyspark", "pyspark-client", "pyspark-connect", "py4j", "spark-on-k8s"};
  return kNames;
}

Resolution::Resolution(const Installation& notebook, const Installation& image, Target target,
                       Installer& installer, Context context)
    : notebook_(notebook), target_(std::move(target)), installer_(installer), context_(std::move(context)) {
  for (const std::string& name : packages_never_sent())
    candidates_.emplace(name,
                        Candidate{.source = Candidate::spark, .distribution = {name, "4"}, .forced = true});
  for (const Distribution& package : image.distributions) {
    // These come with any Python, so they are nobody's pins.
    const bool is_tool = package.name == "pip" || package.name == "setuptools" || package.name == "wheel";
    if (image.version == target_.python && !is_tool)
      candidates_.emplace(package.name, Candidate{Candidate::image, package});
  }
  for (Distribution package : notebook.distributions) {
    if (notebook.version != target_.python) break;
    // Its code goes with each UDF, and what that imports is sent, not all that it declares.
    if (package.editable) package.needs.clear();
    const bool copied =
        can_be_copied(package, notebook, target_) && (!package.by_conda || package.is_private);
    const auto source =
        copied ? Candidate::notebook : (package.is_private ? Candidate::unusable : Candidate::index);
    candidates_.emplace(package.name, Candidate{source, package});
  }
}

void Resolution::add_by_user(const Requirements& requirements) {
  choose(requirements, true);
  for (auto& entry : candidates_) entry.second.released = false;
}

void Resolution::add(const Strings& names) {
  Strings lacking;
  for (const std::string& name : names) {
    const auto found = candidates_.find(name);
    if (found == candidates_.end() || (found->second.source != Candidate::image && !found->second.chosen))
      lacking.push_back(name);
  }
  if (!lacking.empty()) choose({lacking}, false);
}

void Resolution::choose(const Requirements& requirements, bool by_user) {
  Json question = Json::array({by_user, requirements.occasion, target_.python, target_.uv_platform(),
                               requirements.specs, requirements.files});
  // What the user installed stands when the notebook gets other packages, since its files may be gone.
  for (const auto& [name, each] : candidates_) {
    if (requirements.occasion.empty() || each.source == Candidate::image || each.source == Candidate::fetched)
      question.push_back(Json::array({each.distribution.pin(), each.source, each.layer}));
  }
  const Path note = cached(sha256_hex(dump(question)) + ".json");
  Json answer = try_parse_json(file_exists(note) ? read_text(note, "the cache", 64 * kMiB) : "");
  const auto is_lost = [&](const Json& each) {
    if (each.contains("layer")) return !file_exists(layer_file(text_at(each, "layer")));
    const auto found = candidates_.find(text_at(each, "name"));
    return found == candidates_.end() || found->second.distribution.version != text_at(each, "version");
  };
  if (!answer.is_array() || std::any_of(answer.begin(), answer.end(), is_lost)) {
    answer = install(requirements, by_user);
    replace_file(note, dump(answer));
  }
  for (const Json& each : answer) {
    Distribution package{text_at(each, "name"), text_at(each, "version"), texts_of(at(each, "needs")),
                         texts_of(at(each, "extras"))};
    package.is_private = at(each, "private") == true;
    if (each.contains("layer"))
      candidates_.insert_or_assign(package.name,
                                   Candidate{Candidate::fetched, package, text_at(each, "layer")});
    Candidate& candidate = candidates_.at(package.name);
    if (candidate.source == Candidate::index) candidate.source = Candidate::notebook;  // it was on no index
    candidate.chosen = true;
  }
}

// Gives each package's metadata, and a layer for those that uv fetched.
Json Resolution::install(const Requirements& requirements, bool by_user) {
  const WorkFolder work;
  const Path installed = work.path() / "installed";
  for (Captured done{1, ""}; done.exit_code != 0;) {
    Strings options = describe_candidates(work.path(), by_user);
    options.insert(options.end(), {"--target", installed, "--no-editable"});
    // Nothing that the user did not name may run its set-up code on this machine.
    if (!by_user) options.insert(options.end(), {"--only-binary", ":all:"});
    std::filesystem::remove_all(installed);
    done = installer_.pip("install", requirements, target_, work.path(), options);
    if (done.exit_code != 0 && !give_way(done.output, by_user))
      refuse(replace_all(done.output, work.path().string() + "/", ""));
  }
  Json answer = Json::array();
  std::vector<Contents> layers;
  for (const Distribution& package : installer_.installed_in(installed)) {
    answer.push_back(package.metadata());
    if (!contains(package.url, fmt::format("{}/{}/", work.path().filename().string(), kStandIns))) {
      if (!by_user || (package.url.empty() && !is_named_in(requirements.specs, package.name)))
        check_same_code(package);
      layers.push_back(contents_of(package));
      answer.back()["private"] = package.is_private;
    } else if (candidates_.at(package.name).source == Candidate::unusable) {
      fail(ErrorCode::operation,
           "{} is built for this machine and not for Linux on {}. It came from a path, a repository or a "
           "private "
           "source, so no index is asked for it; give a wheel for Linux with {pip}",
           package.name, target_.machine);
    }
  }
  const Strings keys = pack(layers, context_);
  for (auto key = keys.begin(); Json & each : answer) {
    if (each.contains("private")) each["layer"] = *key++;
  }
  return answer;
}

// As uv's options. A stand-in keeps it from asking any index for that name.
Strings Resolution::describe_candidates(const Path& folder, bool by_user) const {
  std::vector<Distribution> at_hand;
  for (const auto& [name, each] : candidates_) {
    if (each.source != Candidate::index) at_hand.push_back(each.distribution);
  }
  const StringMap stand_ins = installer_.write_stand_ins(at_hand, folder / kStandIns);
  std::string constraints = "# none\n";
  std::string overrides = constraints;
  for (const auto& [name, each] : candidates_) {
    if (each.released && by_user) continue;
    (each.forced ? overrides : constraints) +=
        stand_ins.contains(name) ? fmt::format("{} @ {}\n", name, uv_file(stand_ins.at(name)))
                                 : each.distribution.pin() + "\n";
  }
  replace_file(folder / "constraints.txt", constraints);
  replace_file(folder / "overrides.txt", overrides);
  return {"--constraints", uv_file(folder / "constraints.txt"), "--overrides",
          uv_file(folder / "overrides.txt")};
}

// Changes how the packages that uv complains of are held. False if there is nothing left to try.
bool Resolution::give_way(const std::string& complaint, bool by_user) {
  const bool has_own_source = contains(complaint, "conflicting URLs") || contains(complaint, "Hash mismatch");
  if (!has_own_source && !contains(complaint, "No solution found")) return false;
  const std::set<std::string> named = words_in(complaint);
  bool changed = false;
  for (auto& [name, each] : candidates_) {
    if (!named.contains(name) || each.source == Candidate::spark) continue;
    if (by_user) {
      const bool may_go =
          each.source != Candidate::image && (has_own_source || !each.distribution.is_private);
      changed = (may_go && !std::exchange(each.released, true)) || changed;
    } else if (!std::exchange(each.forced, true)) {
      changed = true;  // the notebook runs with this version, whatever the metadata says
    } else if (each.source == Candidate::index && can_be_copied(each.distribution, notebook_, target_)) {
      each.source = Candidate::notebook;
      changed = true;
    }
  }
  return changed;
}

void Resolution::refuse(const std::string& complaint) const {
  Strings pins;
  Strings own;
  for (const std::string& word : words_in(complaint)) {
    const auto found = candidates_.find(word);
    if (found == candidates_.end() || found->second.released) continue;
    if (found->second.source == Candidate::image) pins.push_back(found->second.distribution.pin());
    if (found->second.source != Candidate::image && found->second.distribution.is_private)
      own.push_back(word);
  }
  fail(ErrorCode::operation, "cannot install packages for Python {} on Linux ({}). uv says:\n{}{}{}",
       target_.python, target_.machine, shorten(complaint, 3000),
       pins.empty() ? ""
                    : "\nThe image has " + join(pins, ", ") + ", and an image's packages are never replaced.",
       own.empty() ? ""
                   : "\nYour " + join(own, ", ") +
                         " came from a path or a private source, so no index is asked for it.");
}

// pip keeps no record of a package's index, so a stranger's package could have the same name and version.
void Resolution::check_same_code(const Distribution& fetched) const {
  const auto found = candidates_.find(fetched.name);
  if (found == candidates_.end() || found->second.source != Candidate::index ||
      found->second.distribution.by_conda || found->second.distribution.version != fetched.version ||
      !file_exists(found->second.distribution.folder / "RECORD"))
    return;
  const Contents ours = contents_of(found->second.distribution);
  std::int64_t same_bytes = 0;
  std::int64_t all_bytes = 0;
  for (const std::string& name : ours.files) {
    const bool is_on_every_system =
        name.ends_with(".py") || name.ends_with(".pyi") || name.ends_with(".dist-info/METADATA");
    if (!is_on_every_system || !file_exists(ours.root / name)) continue;
    const auto digest = digest_of_file(ours.root / name);
    const Path theirs = fetched.folder.parent_path() / name;
    all_bytes += digest.second;
    if (file_exists(theirs) && digest_of_file(theirs) == digest) same_bytes += digest.second;
  }
  const bool is_alike = 2 * same_bytes >= all_bytes;
  if (is_alike && (same_bytes >= kMostGuessableBytes || !comes_from_pypi(fetched))) return;
  fail(
      ErrorCode::operation,
      "the index's {} has {} yours, so it was not sent. If yours came from a private index, name that one in "
      "pip's or uv's settings; to take this one all the same, give it with {pip}",
      fetched.pin(), is_alike ? "too little in it to show that it is" : "other code than");
}

bool Resolution::comes_from_pypi(const Distribution& fetched) const {
  const WorkFolder work;
  const Captured done = installer_.pip("compile", {{fetched.pin()}}, target_, work.path(),
                                       {"--no-deps", "--output-file", work.path() / "pylock.toml"});
  if (done.exit_code != 0) refuse(done.output);
  return contains(read_text(work.path() / "pylock.toml", "uv's answer"), kPypiFiles);
}

std::vector<Part> Resolution::packages() const {
  std::vector<Part> parts;
  std::vector<Contents> copies;
  for (const auto& [name, each] : candidates_) {
    if (each.source == Candidate::spark || (!each.chosen && each.source != Candidate::image)) continue;
    parts.push_back({name, each.distribution.version, each.layer});
    if (each.source == Candidate::notebook) copies.push_back(contents_of(each.distribution));
  }
  const Strings keys = pack(copies, context_);
  for (auto key = keys.begin(); Part & part : parts) {
    if (candidates_.at(part.name).source == Candidate::notebook) part.layer = *key++;
  }
  return parts;
}

}  // namespace sok::python
