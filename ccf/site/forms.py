from django.forms.renderers import TemplatesSetting


class Renderer(TemplatesSetting):
    form_template_name = "ccf/form.html"
    field_template_name = "ccf/field.html"
