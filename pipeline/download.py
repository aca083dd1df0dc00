"""Download the corpus's files into the cache, unless a local mirror has them."""

from emt_model.errors import handle_user_errors
from emt_model.files import write_json
from pipeline.support import paths
from pipeline.support.fetch import Download, fetch_file


def main() -> None:
    plan = paths.read_plan("download")
    downloads = [Download(**fields) for fields in plan["files"]]
    # Manual downloads come first, so that a missing one fails before any long transfer.
    for download in sorted(downloads, key=lambda download: not download.manual_instructions):
        fetch_file(download, plan["mirror"])
    write_json(paths.DOWNLOADS_FILE, {download.name: download.sha256 for download in downloads})


if __name__ == "__main__":
    with handle_user_errors():
        main()
