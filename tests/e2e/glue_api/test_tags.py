"""Tags."""

from glue_api.steps import MISSING, refused
from support.loopback import REGION


def database_arn(glue, name):
    account = glue.get_database(Name=name)["Database"]["CatalogId"]
    return f"arn:aws:glue:{REGION}:{account}:database/{name}"


class TestTags:
    def test_given_at_creation(self, glue, fresh):
        """Model: CreateDatabase takes Tags. Guide: the ARN of a database."""
        name = fresh()
        glue.create_database(DatabaseInput={"Name": name}, Tags={"Team": "core"})
        assert glue.get_tags(ResourceArn=database_arn(glue, name))["Tags"] == {"Team": "core"}

    def test_add_and_remove(self, glue, db):
        """Model: TagResource adds tags, and UntagResource removes the named ones."""
        arn = database_arn(glue, db)
        assert not glue.get_tags(ResourceArn=arn).get("Tags")
        glue.tag_resource(ResourceArn=arn, TagsToAdd={"a": "1", "b": "2"})
        glue.tag_resource(ResourceArn=arn, TagsToAdd={"c": "3"})
        glue.untag_resource(ResourceArn=arn, TagsToRemove=["a"])
        assert glue.get_tags(ResourceArn=arn)["Tags"] == {"b": "2", "c": "3"}

    def test_missing_resource(self, glue, db):
        """Model: errors of TagResource."""
        with refused(MISSING):
            glue.tag_resource(ResourceArn=database_arn(glue, db) + "_absent", TagsToAdd={"a": "1"})
