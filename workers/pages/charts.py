from collections.abc import Sequence

from django.http import HttpResponse


def chart(points: Sequence[Sequence[float]], x_label: str, y_label: str) -> HttpResponse:
    from ccf import charts  # matplotlib takes half a second, which a server for workers alone need never spend

    svg = charts.line_chart({y_label: points}, x_label, y_label)
    headers = {"Content-Security-Policy": charts.POLICY, "Cache-Control": "private, max-age=60"}
    return HttpResponse(svg, content_type="image/svg+xml", headers=headers)
