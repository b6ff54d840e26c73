#include "operations/init_image.h"

#include "environment/interpreter.h"
#include "image/build_context.h"
#include "image/minimums.h"
#include "operations/files.h"
#include "operations/python.h"
#include "plan/connectors.h"

namespace sok::operations {
namespace {

constexpr const char* kOfficialPython = "3.10";

std::string machine_of(const ImageRequest& request) {
  return request.platform == "linux/arm64" ? "aarch64" : "x86_64";
}

void freeze(Call& call, const ImageRequest& request, image::Recipe& recipe) {
  Route route = request.route;
  route.with_storage = true;
  const Connection connection =
      connect(call, {.server = *request.frozen_from, .route = route, .proof = server::Proof::identity});
  const storage::Access access = storage_access(call, connection);
  const auto manifest = python::fetch_latest(open_transfer(call, access, "downloading"));
  if (!manifest && python::describe_pods(access, call.timed(60s)).machines.empty()) {
    fail(ErrorCode::not_found,
         "this server was started with {image-python}, so there is nothing to freeze; its image has all that "
         "its "
         "UDFs use");
  }
  if (!manifest) {
    fail(ErrorCode::not_found,
         "this server has been sent no packages, so there is nothing to freeze; first run a UDF that needs a "
         "package which its image lacks, or give the server one with {pip}");
  }
  if (!manifest->by_machine.contains(machine_of(request))) {
    const std::string& machine = manifest->by_machine.begin()->first;
    fail_usage("{platform} \"{}\": the server's pods are {}; give {}", request.platform, machine,
               OptionName{"platform", machine == "aarch64" ? "linux/arm64" : "linux/amd64"});
  }
  const python::Environment& environment = manifest->by_machine.at(machine_of(request));
  recipe.packages = {.bundled = environment.packages,
                     .interpreter = environment.interpreter,
                     .beside_the_bases = environment.interpreter.layer.empty()};
  std::erase_if(recipe.packages.bundled, [](const python::Part& part) { return part.layer.empty(); });
  if (recipe.spark_image.empty()) recipe.spark_image = connection.readiness.observation.driver.value().image;
}

void choose_packages(Call& call, const ImageRequest& request, python::Requirements requirements,
                     image::Recipe& recipe) {
  const std::string spark = plan::spark_version_in_tag(recipe.spark_image);
  if (request.python_version.empty() && plan::is_official(recipe.spark_image) && !spark.empty() &&
      !image::pyspark_runs_on(spark, kOfficialPython) && !request.no_packages) {
    call.progress.warning(
        "python_skew",
        phrase("the base has Python {}, which no client of Spark {} runs on, so UDFs would not use "
               "these packages; give your notebook's with {python-version 3.12}",
               kOfficialPython, spark));
  }
  if (requirements.empty() && request.python_version.empty() && request.wheels.empty()) {
    if (!request.no_packages) recipe.packages = image::default_packages();
    return;
  }
  const Context context = call.timed(24h);
  const std::string program = request.client.describe(context).get().executable;
  if (program.empty())
    fail(ErrorCode::operation, "choosing packages needs Python and uv, and there is no Python on PATH");
  const python::Installation local = python::describe(program, {}, {}, context);
  const std::string bases = plan::is_official(recipe.spark_image) ? kOfficialPython : local.version;
  const python::Target target{request.python_version.empty() ? bases : request.python_version,
                              machine_of(request)};
  call.progress.transfer("choosing packages");
  if (requirements.empty())
    requirements.specs = request.wheels.empty() ? Strings{"scikit-learn"} : image::default_packages().pins;
  if (!request.wheels.empty()) requirements.only_from = std::filesystem::absolute(request.wheels);
  if (!request.no_packages)
    recipe.packages = image::resolve_packages(local, requirements, target, spark, context);
  if (!request.python_version.empty())
    recipe.packages.interpreter = {"python", target.python,
                                   python::interpreter_layer(local, target, context)};
}

}  // namespace

WrittenImage init_image(Call& call, const ImageRequest& request) {
  const python::Requirements requirements = named_packages(request.packages);
  const bool has_packages = !requirements.empty() || !request.wheels.empty();
  if (request.no_packages && has_packages)
    fail_usage("{no-packages} cannot go with {pip}, {requirements} or {wheels}");
  if (request.frozen_from && (has_packages || request.no_packages || !request.python_version.empty()))
    fail_usage(
        "{freeze} takes the server's Python and packages as they are, so it excludes the options that choose "
        "them");
  if (!request.frozen_from && request.spark_image.empty()) fail_usage("{spark-image} is required");
  const auto minor = request.python_version.starts_with("3.")
                         ? parse_integer(request.python_version.substr(2))
                         : std::nullopt;
  if (!request.python_version.empty() && minor.value_or(0) < 9)
    fail_usage("{python-version} \"{}\": must be a minor version from 3.9 on, such as 3.12",
               request.python_version);
  // Only in the official images is the tag known to be Spark's version.
  if (plan::is_official(request.spark_image) && contains(request.spark_image, "spark:3."))
    fail_usage("{spark-image} \"{}\": is Spark 3, and a server needs Spark 4", request.spark_image);

  image::Recipe recipe{request.spark_image, {}, request.gpu_script, request.fast_start};
  request.frozen_from ? freeze(call, request, recipe) : choose_packages(call, request, requirements, recipe);
  return {recipe, image::write_build_context(recipe, request.folder, call.timed(24h))};
}

}  // namespace sok::operations
