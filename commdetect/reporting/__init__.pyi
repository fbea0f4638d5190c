from .comparison_page import write_comparison_report as write_comparison_report
from .notebook import notebook_html as notebook_html
from .result_page import write_report as write_report
from .timeline_page import write_timeline_report as write_timeline_report
