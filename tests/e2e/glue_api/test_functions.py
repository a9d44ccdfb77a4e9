"""User-defined functions."""

from glue_api.steps import EXISTS, MISSING, assert_echoes, assert_recent, listed, refused


def function(name, class_name="org.example.Udf", **more):
    return {"FunctionName": name, "ClassName": class_name, "OwnerName": "ana", "OwnerType": "USER", **more}


class TestFunctions:
    def test_life_cycle(self, glue, db):
        """Model: the four calls on one function, and their errors."""
        ref = {"DatabaseName": db, "FunctionName": "mask"}
        sent = function("mask", ResourceUris=[{"ResourceType": "JAR", "Uri": "s3://lake/u.jar"}])
        glue.create_user_defined_function(DatabaseName=db, FunctionInput=sent)
        got = glue.get_user_defined_function(**ref)["UserDefinedFunction"]
        assert_echoes(got, {**sent, **ref})
        assert_recent(got["CreateTime"])
        with refused(EXISTS):
            glue.create_user_defined_function(DatabaseName=db, FunctionInput=sent)
        glue.update_user_defined_function(**ref, FunctionInput=function("mask", "org.example.V2"))
        got = glue.get_user_defined_function(**ref)["UserDefinedFunction"]
        assert got["ClassName"] == "org.example.V2"
        glue.delete_user_defined_function(**ref)
        with refused(MISSING):
            glue.get_user_defined_function(**ref)

    def test_pattern_and_paging(self, glue, db):
        """Model: Pattern filters by name, and MaxResults bounds a page."""
        for name in ("geo_a", "geo_b", "geo_c", "text_a"):
            glue.create_user_defined_function(DatabaseName=db, FunctionInput=function(name))
        found = listed(
            glue.get_user_defined_functions, "UserDefinedFunctions", DatabaseName=db, Pattern="geo_.*", MaxResults=2
        )
        assert sorted(item["FunctionName"] for item in found) == ["geo_a", "geo_b", "geo_c"]
