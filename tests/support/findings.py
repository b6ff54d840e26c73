"""Reads the findings of a report or of a failed command."""


def errors(report):
    return {(f["code"], f["resource"]["role"]): f for f in report["findings"] if f["severity"] == "error"}


def diagnose(cli, namespace, app_id):
    return cli.json("app diagnose -n", namespace, "--app-id", app_id)
