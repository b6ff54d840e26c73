"""A Spark release may bring a new way to write. Someone must then decide whether the guard checks it."""

from pathlib import Path

from support.cli import BINARY
from support.programs import run

READ_ONLY = ("Describe", "Show", "List")

# These change the session or the catalog, or delete what the user names. None puts rows anywhere.
WRITE_NO_ROWS = """
    AddArchivesCommand AddCheckConstraint AddColumns AddConstraint AddFilesCommand AddJarsCommand
    AddPartitions AlterColumns AlterDatabasePropertiesCommand AlterDatabaseSetLocationCommand
    AlterTableAddColumnsCommand AlterTableAddPartitionCommand AlterTableChangeColumnCommand
    AlterTableChangeColumnCommentsCommand AlterTableClusterBy AlterTableCollation
    AlterTableDropPartitionCommand AlterTableSerDePropertiesCommand AlterTableSetLocationCommand
    AlterTableSetPropertiesCommand AlterTableUnsetPropertiesCommand AlterViewAs AlterViewAsCommand
    AlterViewSchemaBinding AlterViewSchemaBindingCommand AnalyzeColumn AnalyzeColumnCommand
    AnalyzePartitionCommand AnalyzeTable AnalyzeTableCommand AnalyzeTables AnalyzeTablesCommand CacheTable
    CacheTableAsSelect ClearCacheCommand$ CloseCursor CommentOnNamespace CommentOnTable
    CreateDatabaseCommand CreateFunction CreateFunctionCommand CreateIndex CreateMetricView
    CreateMetricViewCommand CreateNamespace CreateSQLFunctionCommand CreateTable CreateTableLike
    CreateTempViewUsing CreateUserDefinedFunction CreateVariable CreateView CreateViewCommand DeclareCursor
    DropColumns DropConstraint DropDatabaseCommand DropFunction DropFunctionCommand DropIndex DropNamespace
    DropPartitions DropTable DropTableCommand DropTempViewCommand DropVariable DropView ExplainCommand
    ExternalCommandExecutor FetchCursor NoopCommand OpenCursor RecoverPartitions RefreshFunction
    RefreshFunctionCommand RefreshResource RefreshTable RefreshTableCommand RenameColumn RenamePartitions
    RenameTable RepairTable RepairTableCommand ReplaceColumns ReplaceTable ResetCommand
    SetCatalogAndNamespace SetCatalogCommand SetCommand SetNamespaceCollationCommand SetNamespaceCommand
    SetNamespaceLocation SetNamespaceProperties SetPathCommand SetTableLocation SetTableProperties
    SetTableSerDeProperties SetVariable SetViewProperties StreamingExplainCommand TruncatePartition
    TruncateTable TruncateTableCommand UncacheTable UnsetNamespacePropertiesCommand UnsetTableProperties
    UnsetViewProperties
"""

# Spark turns these into commands that the guard checks, before anything is written or deleted.
BECOME_OTHER_COMMANDS = """
    CompoundBody CreateFlowCommand CreateMaterializedViewAsSelect CreateStreamingTable
    CreateStreamingTableAsSelect CreateStreamingTableAutoCdc InsertIntoDataSourceDirCommand LoadData
"""


def test_every_command_is_classified(release):
    (jars,) = Path(release.python).parents[1].glob("lib/*/site-packages/pyspark/jars")
    classes = f"{jars}/*:{BINARY.parent}/src/driver/extension.jar"
    listing = run("java", "-cp", classes, Path(__file__).with_name("ListCommands.java"), jars)
    checked = dict(line.split() for line in listing.splitlines())
    assert checked["InsertIntoHadoopFsRelationCommand"] == "true"
    unchecked = {name for name, has in checked.items() if has == "false" and not name.startswith(READ_ONLY)}
    assert unchecked - {*WRITE_NO_ROWS.split(), *BECOME_OTHER_COMMANDS.split()} == set()
