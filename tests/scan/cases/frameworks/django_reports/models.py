from django.db import models


class Reports(models.Manager):
    def matching(self, term):
        return self.raw(f"SELECT * FROM report WHERE title LIKE '%{term}%'")  # expect: CWE-89


class Report(models.Model):
    objects = Reports()
